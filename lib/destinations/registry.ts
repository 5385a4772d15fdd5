import type { OpenDestination } from '@/lib/engine/contract/destination';
import type { DatabaseIdentity, DestinationAdmin } from '@/lib/engine/contract/destination-admin';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import { schemaPrefixOf, type DestinationView } from '@/lib/model/pipelines/destinations-api';
import type { TableName } from '@/lib/model/tables/table-name';
import { clickhouseAdmin } from './clickhouse/admin';
import { openClickhouseDestination } from './clickhouse/destination';
import { viewName } from './clickhouse/names';
import { duckdbAdmin } from './duckdb/admin';
import { openDuckdbDestination } from './duckdb/destination';
import { postgresAdmin } from './postgres/admin';
import { openPostgresDestination } from './postgres/destination';
import { destinationName } from './postgres/names';

/** For a server that may have no identity of its own to give. */
function knownByAddress(admin: DestinationAdmin, address: DatabaseIdentity): DestinationAdmin {
  return {
    ...admin,
    async inspect(tables) {
      const inspection = await admin.inspect(tables);
      return { ...inspection, identity: inspection.identity ?? address };
    },
  };
}

export function destinationAdmin(settings: DestinationSettings): DestinationAdmin {
  switch (settings.type) {
    case 'postgres':
      return postgresAdmin(settings);
    case 'clickhouse':
      return knownByAddress(clickhouseAdmin(settings), { systemIdentifier: settings.url, database: settings.database });
    case 'duckdb':
      return duckdbAdmin(settings);
  }
}

export function destinationOpener(settings: DestinationSettings): OpenDestination {
  switch (settings.type) {
    case 'postgres':
      return (assignment, signal, note) => openPostgresDestination(settings, assignment, signal, note);
    case 'clickhouse':
      return (assignment, signal) => openClickhouseDestination(settings, assignment, signal);
    case 'duckdb':
      return (assignment, signal) => openDuckdbDestination(settings, assignment, signal);
  }
}

/** The name under which people find a source table at the destination. */
export function nameAtDestination(destination: DestinationSettings | DestinationView, table: TableName): TableName {
  return destination.type === 'clickhouse'
    ? { schema: destination.database, name: viewName(table) }
    : destinationName(schemaPrefixOf(destination), table);
}
