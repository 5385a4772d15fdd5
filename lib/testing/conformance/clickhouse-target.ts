import { viewName } from '@/lib/destinations/clickhouse/definition';
import { versionsName } from '@/lib/destinations/clickhouse/names';
import { quoteName } from '@/lib/destinations/clickhouse/sql';
import { currentRows, ownedBy } from '@/lib/destinations/clickhouse/table-sql';
import type { TableName } from '@/lib/model/tables/table-name';
import { CLICKHOUSE_SLOWNESS, newClickhouseDatabase } from '../clickhouse-database';
import type { Cell, TargetKind } from './target';

const view = (table: TableName) => `db.${quoteName(viewName(table))}`;
const versions = (table: TableName) => `db.${quoteName(versionsName(table))}`;

function asText(value: string, type: string): string {
  const scale = /Decimal\(\d+, (\d+)\)/.exec(type)?.[1];
  if (scale) return `toDecimalString(${value}, ${scale})`;
  // Bytes and text are both strings here.
  if (type.includes('String')) return `if(isValidUTF8(${value}), ${value}, concat('\\\\x', hex(${value})))`;
  return `toString(${value})`;
}

export const CLICKHOUSE = {
  showsWholeTransactions: false,
  slowness: CLICKHOUSE_SLOWNESS,
  async create() {
    const database = newClickhouseDatabase();
    return {
      settings: database.settings,
      database,
      async read(table) {
        const described = await database.rows<{ name: string; type: string }>(`describe ${view(table)}`);
        const columns = described.filter(({ name }) => !name.endsWith('__is_null'));
        const values = columns.map(({ name, type }) =>
          type.startsWith('Array')
            ? `arrayMap(one -> ${asText('one', type)}, ${quoteName(name)}), ${quoteName(`${name}__is_null`)}`
            : `${asText(quoteName(name), type)}, false`,
        );
        const pairs = await database.values(`select ${values.map((pair) => `(${pair})`).join()} from ${view(table)}`);
        const rows = (pairs as [Cell, boolean][][]).map((row) => row.map(([cell, isNull]) => (isNull ? null : cell)));
        return { columns: columns.map(({ name }) => name), rows };
      },
      async createStrangersTable(table) {
        await database.run(`create database if not exists ${database.settings.database}`);
        // One that a deleted pipeline left. A user's own has to have the source's key already to be written into.
        await database.run(`create table ${versions(table)} (id Int32, _tailrace_deleted UInt8, _tailrace_version UInt128)
                            engine = ReplacingMergeTree(_tailrace_version, _tailrace_deleted) order by id ${ownedBy('gone')}`);
      },
      dropTable: (table) => database.run(`drop table ${versions(table)}`),
      deleteRow: (table, id) => database.run(`delete from ${versions(table)} where id = ${id}`),
      async addOwnColumn(table) {
        await database.run(`alter table ${versions(table)} add column mine Nullable(Int32)`);
        await database.run(`alter table ${versions(table)} update mine = 7 where 1`);
        const names = (await database.rows<{ name: string }>(`describe ${view(table)}`)).map(({ name }) =>
          quoteName(name),
        );
        await database.run(
          `create or replace view ${view(table)} as select ${names.join()}, mine from ${currentRows(versions(table))}`,
        );
      },
      destroy: database.drop,
    };
  },
} satisfies TargetKind;
