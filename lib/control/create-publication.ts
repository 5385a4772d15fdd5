import type pg from 'pg';
import { OPERATIONS, type CreatePublicationRequest } from '@/lib/model/api/requests';
import type { Check, Publication } from '@/lib/model/api/source';
import { listTables } from '@/lib/model/table-list';
import { tableKey, type TableName } from '@/lib/model/table-name';
import { readAllTables } from '@/lib/postgres/all-tables';
import { diagnose, errorCode } from '@/lib/postgres/diagnose';
import { createPublicationSql, readPublicationRules } from '@/lib/postgres/publications';
import type { Store } from '@/lib/store/store';
import { causeAsCheck, nameTaken, refuseIfBlocked } from './control-error';
import { lacksReplicaIdentity } from './preflight/publication-checks';
import { withSource } from './with-source';

const INSUFFICIENT_PRIVILEGE = '42501';

function missingTables(tables: TableName[]): Check {
  return {
    code: 'table_missing',
    severity: 'blocking',
    message: `The source cannot publish ${listTables(tables)}: there is no such table, or it is unlogged.`,
    fix: 'Check the spelling and the letter case of the names.',
  };
}

async function run(client: pg.Client, sql: string): Promise<Check[]> {
  try {
    await client.query(sql);
    return [];
  } catch (error) {
    if (errorCode(error) !== INSUFFICIENT_PRIVILEGE) throw error;
    const fix = 'Run this on the source as the owner of the tables, then choose that publication.';
    return [{ ...causeAsCheck(diagnose(error, 'source').diagnosis), fix, sql }];
  }
}

/** Refuses a publication that would make the application's own updates and deletes fail. */
export async function createPublication(
  store: Store,
  sourceId: string,
  request: CreatePublicationRequest,
): Promise<Publication> {
  const { name } = request;
  const operations = OPERATIONS.filter((operation) => request.operations?.includes(operation) ?? true);
  const { taken, all } = await withSource(store, sourceId, async (client) => ({
    taken: await readPublicationRules(client),
    all: await readAllTables(client),
  }));
  if (taken.some((other) => other.name === name)) throw nameTaken('publication', name);
  const [wanted, known] = [new Set(request.tables.map(tableKey)), new Set(all.map(tableKey))];
  const tables = all.filter((table) => wanted.has(tableKey(table)));
  const missing = request.tables.filter((table) => !known.has(tableKey(table)));
  refuseIfBlocked([
    ...(missing.length > 0 ? [missingTables(missing)] : []),
    ...lacksReplicaIdentity(tables, operations, 'blocking'),
  ]);
  refuseIfBlocked(
    await withSource(store, sourceId, (client) => run(client, createPublicationSql(name, tables, operations))),
  );
  return {
    name,
    allTables: false,
    operations,
    tables: tables.map((table) => ({ schema: table.schema, name: table.name, sizeBytes: table.sizeBytes })),
  };
}
