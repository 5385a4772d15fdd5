import type { DestinationAdmin } from '@/lib/engine/contract/destination-admin';
import type { Driver } from '../kit/driver';
import { clickhouseAdmin } from './admin';
import type { ClickhouseSettings } from './definition';
import { openClickhouseDestination } from './destination';
import { fieldsOf, layColumnOut } from './layout';
import { quoteName } from './sql';

/** A server may have no identity of its own to give, and is then known by its address. */
function admin(settings: ClickhouseSettings): DestinationAdmin {
  const plain = clickhouseAdmin(settings);
  const address = { systemIdentifier: settings.url, database: settings.database };
  return {
    ...plain,
    async inspect(tables) {
      const inspection = await plain.inspect(tables);
      return { ...inspection, identity: inspection.identity ?? address };
    },
  };
}

export const clickhouse: Driver<ClickhouseSettings> = {
  admin,
  open: openClickhouseDestination,
  columnType: (column, isKey) =>
    fieldsOf({ key: isKey ? [column.attnum] : [] }, layColumnOut(column, isKey, false))[0]?.sql ?? '',
  quoteTable: ({ schema, name }) => `${quoteName(schema)}.${quoteName(name)}`,
};
