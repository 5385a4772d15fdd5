import { isSameAccess } from '@/lib/control/sources/resolve-connection';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import { hasPostgresConnection } from '@/lib/model/pipelines/destinations-api';
import { deliveredNames } from '@/lib/model/rules/delivered-shape';
import type { Check } from '@/lib/model/sources/api';
import { tableKey } from '@/lib/model/tables/table-name';
import { emptyShape, type TableShape } from '@/lib/model/tables/table-shape';
import type { PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { unsealConnection, unsealDestination } from '@/lib/store/sources/sealed-connection';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { selectTables, type ListedTable } from '@/lib/store/tables/tables';
import { compareDatabases, postgresDatabase, type Database } from './compare-databases';
import { inspectDestination } from './examine';
import { SAME_DATABASE } from './overlap-checks';

/** Triggers are among them, since a role that may not write as a replica makes them fire. */
const ABOUT_RIGHTS = ['destination_not_writable', 'destination_table_not_replaceable', 'destination_trigger'];
/** Such a table's name belongs to someone else at the destination, whichever role the pipeline has. */
const IN_THE_WAY = ['destination_table_exists', 'destination_table_taken'];

/** Rights on a table go by its name, which the state store knows also while the source is down. */
function shapesByName(table: ListedTable): TableShape[] {
  return deliveredNames(table).map((name) => emptyShape(name, table.oid));
}

/** Whether a Postgres database has tables that the pipeline has claimed. */
export async function hasTablesOf(store: Store, { id }: PipelineRecord, place: DestinationSettings): Promise<boolean> {
  const { existing } = await inspectDestination(place, (await selectTables(store.db, id)).flatMap(shapesByName));
  return existing.some(({ ownerPipelineId }) => ownerPipelineId === id);
}

async function isSourceOf(store: Store, { sourceId }: PipelineRecord, place: Database): Promise<boolean> {
  const source = await findSource(store.db, sourceId);
  if (!source) return false;
  return (await compareDatabases(place, postgresDatabase(unsealConnection(store, source), source.identity))) === 'same';
}

function writesWhereItReads(tables: ListedTable[]): boolean {
  const read = new Set(tables.map(tableKey));
  return tables.length === 0 || tables.flatMap(deliveredNames).some((name) => read.has(tableKey(name)));
}

/** Whether a pipeline can go on writing its tables under a new role, or at a new address of the same destination. */
export async function checkDestinationAccess(
  store: Store,
  pipeline: PipelineRecord,
  after: DestinationSettings,
): Promise<Check[]> {
  const before = unsealDestination(store, pipeline);
  // Elsewhere rights go by the database, and the test of the connection has covered them.
  if (!hasPostgresConnection(before) || !hasPostgresConnection(after)) return [];
  if (isSameAccess(before.connection, after.connection)) return [];
  const tables = await selectTables(store.db, pipeline.id);
  const written = tables.filter(({ failure }) => !IN_THE_WAY.includes(failure?.code ?? ''));
  const { identity, problems } = await inspectDestination(after, written.flatMap(shapesByName));
  // The server in use is the same as before, but a host that was added may be the source.
  const mayOverwrite = after.connection.otherHosts && after.schemaPrefix === '' && writesWhereItReads(tables);
  if (mayOverwrite && (await isSourceOf(store, pipeline, postgresDatabase(after.connection, identity))))
    return [SAME_DATABASE];
  return problems
    .filter(({ code }) => identity === null || ABOUT_RIGHTS.includes(code))
    .map((problem) => ({ ...problem, severity: 'blocking' }));
}
