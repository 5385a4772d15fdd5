import type { DestinationAdmin, DestinationInspection, ExistingTable } from '@/lib/engine/contract/destination-admin';
import type { DestinationColumns } from '@/lib/model/tables/api';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { dropScratchTables, readDefinitions, readOccupants } from './catalog';
import { occupantIdOf } from './claims';
import { Connection } from './connection';
import { viewName, type ClickhouseSettings } from './definition';
import { layTableOut, nullFlagName, validateLayout } from './layout';
import { findCollisions, namesOf, validateName, STATE_TABLE } from './names';
import { findObstacle, findPredecessor } from './predecessor';
import { validateServer, readServerFacts, type ServerFacts } from './server-facts';
import { quoteName } from './sql';
import { dropOpenings, readLivePipelines, readOpenings } from './state-table';
import { readTextColumns, TEXT_COLUMNS_TABLE } from './text-columns';

const TIMEOUT_MS = 20_000;
const DATABASE_PRIVILEGES = 'SELECT, INSERT, ALTER TABLE, CREATE TABLE, CREATE VIEW, DROP TABLE, DROP VIEW';

type Problem = DestinationInspection['problems'][number];

async function findRightsProblems(connection: Connection, { user, databaseEngine }: ServerFacts): Promise<Problem[]> {
  const database = `${quoteName(connection.database)}.*`;
  const needed = [
    `${DATABASE_PRIVILEGES}${databaseEngine === '' ? ', CREATE DATABASE' : ''} ON ${database}`,
    // Rows are looked up through a table function.
    'CREATE TEMPORARY TABLE ON *.*',
  ];
  const missing: string[] = [];
  for (const grant of needed) {
    const [answer] = await connection.rows<{ result: number }>(`check grant ${grant}`);
    if (answer?.result !== 1) missing.push(`GRANT ${grant} TO ${quoteName(user)};`);
  }
  if (missing.length === 0) return [];
  const message = `The user ${user} lacks privileges that Tailrace needs in ClickHouse.`;
  return [
    { code: 'destination_not_writable', message, fix: 'Run this there as an administrator.', sql: missing.join('\n') },
  ];
}

function findTableProblems(database: string, tables: TableShape[]): Problem[] {
  const unfit = tables.flatMap((shape) => validateName(database, shape) ?? validateLayout(layTableOut(shape)) ?? []);
  return [
    ...unfit.map((objection) => ({ code: 'destination_table_unfit', ...objection })),
    ...findCollisions(tables).map((objection) => ({ code: 'destination_name_collision', ...objection })),
  ];
}

/** Why the tables that no pipeline feeds could not be written into, even with the user's consent. */
async function findObstacles(
  connection: Connection,
  tables: TableShape[],
  hasTextColumns: boolean,
): Promise<Problem[]> {
  if (tables.length === 0) return [];
  const definitions = await readDefinitions(connection, tables.flatMap(namesOf));
  const textColumnsOf = hasTextColumns ? await readTextColumns(connection) : undefined;
  return tables.flatMap((shape) => {
    const layout = layTableOut(shape, textColumnsOf?.(shape));
    const obstacle = findObstacle(connection, findPredecessor(definitions, shape, undefined, layout), layout);
    return obstacle ? { code: 'destination_table_unfit', ...obstacle } : [];
  });
}

async function findExisting(
  connection: Connection,
  tables: TableShape[],
): Promise<Pick<DestinationInspection, 'existing' | 'problems'>> {
  const occupants = await readOccupants(connection);
  const live = occupants.has(STATE_TABLE) ? await readLivePipelines(connection) : new Set();
  const existing: ExistingTable[] = [];
  const unfed: TableShape[] = [];
  for (const shape of tables) {
    const [view, table] = namesOf(shape).map((name) => occupants.get(name));
    const [shown, holder] = [view ?? table, table ?? view];
    if (!shown || !holder) continue;
    const ownerPipelineId = live.has(holder.madeBy) ? holder.madeBy : null;
    if (ownerPipelineId === null) unfed.push(shape);
    existing.push({
      table: { schema: shape.schema, name: shape.name },
      destinationName: { schema: connection.database, name: shown.name },
      occupantId: occupantIdOf(shape, occupants),
      ownerPipelineId,
    });
  }
  return { existing, problems: await findObstacles(connection, unfed, occupants.has(TEXT_COLUMNS_TABLE)) };
}

async function inspect(connection: Connection, tables: TableShape[]): Promise<DestinationInspection> {
  const facts = await readServerFacts(connection);
  const objection = validateServer(connection.database, facts);
  const serverProblems = objection ? [objection] : await findRightsProblems(connection, facts);
  const found = serverProblems.length === 0 && tables.length > 0 ? await findExisting(connection, tables) : undefined;
  return {
    identity: facts.serverUuid
      ? { systemIdentifier: `clickhouse ${facts.serverUuid}`, database: connection.database }
      : null,
    version: facts.version,
    problems: [...serverProblems, ...findTableProblems(connection.database, tables), ...(found?.problems ?? [])],
    existing: found?.existing ?? [],
  };
}

async function readColumns(connection: Connection, table: TableName): Promise<DestinationColumns> {
  const view = (await readDefinitions(connection, [viewName(table)])).get(viewName(table));
  const lists = view?.columns.filter(({ type }) => type.startsWith('Array(')) ?? [];
  const flags = new Set(lists.map(({ name }) => nullFlagName(name)));
  const columns = view?.columns.map(({ name, type }) => ({
    name,
    type,
    ...(flags.has(name) && { note: 'Tells a NULL from an empty array' }),
  }));
  return { columns: columns ?? null, ignoresCase: false };
}

async function forget(connection: Connection, pipelineId: string): Promise<void> {
  const occupants = await readOccupants(connection);
  if (!occupants.has(STATE_TABLE)) return;
  await dropOpenings(connection, await readOpenings(connection, pipelineId));
  await dropScratchTables(connection, pipelineId, occupants);
}

export function clickhouseAdmin(settings: ClickhouseSettings): DestinationAdmin {
  const briefly = (): Connection => Connection.open(settings, AbortSignal.timeout(TIMEOUT_MS));
  return {
    inspect: async (tables) => inspect(briefly(), tables),
    readColumns: async (table) => readColumns(briefly(), table),
    forget: async (pipelineId) => forget(briefly(), pipelineId),
  };
}
