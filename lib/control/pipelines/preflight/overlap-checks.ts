import { BOOKKEEPING_SCHEMA, type DestinationSettings } from '@/lib/model/pipelines/destination';
import { nameAtDestination, schemaPrefixOf } from '@/lib/model/pipelines/destinations-api';
import type { Check } from '@/lib/model/sources/api';
import { tableKey, type TableName } from '@/lib/model/tables/table-name';
import { STORE_SCHEMA } from '@/lib/store/schema/columns';
import { compareDatabases, compareServers, mayBeSameDatabase, type Database } from './compare-databases';

export interface Databases {
  source: Database;
  destination: Database;
  stateStore: Database;
}

interface Published {
  tables: TableName[];
  publishesAllTables: boolean;
  /** Those that are published whole. */
  schemas: string[];
}

export const SAME_DATABASE: Check = {
  code: 'same_database',
  severity: 'blocking',
  message:
    'The destination is the same database as the source, so the pipeline would write over the tables that it reads.',
  fix: 'Choose another database, or a schema prefix that keeps the names apart.',
};

const PERHAPS_SAME_DATABASE: Check = {
  ...SAME_DATABASE,
  message:
    'The source and the destination have the same system identifier and name. One of them did not answer, so Tailrace cannot tell a copy from the same database, where the pipeline would write over the tables that it reads.',
  fix: 'Try again when both can be reached.',
};

/** The schemas of a source that are Tailrace's own, and so may not be published. */
export async function ownSchemas(source: Database, stateStore: Database): Promise<string[]> {
  return [BOOKKEEPING_SCHEMA, ...((await mayBeSameDatabase(source, stateStore)) ? [STORE_SCHEMA] : [])];
}

/** Whether Tailrace's own writes add to the source's WAL. */
export async function writesToSourceServer({ source, destination, stateStore }: Databases): Promise<boolean> {
  for (const other of [destination, stateStore]) {
    if (source.identity && other.identity && (await compareServers(source, other)) !== 'different') return true;
  }
  return false;
}

/** Where the source, the destination and the state store are not all apart. */
export async function checkOverlaps(
  { source, destination, stateStore }: Databases,
  { tables, publishesAllTables, schemas }: Published,
  settings: DestinationSettings,
  delivered: TableName[],
): Promise<Check[]> {
  // An end that could not be read has a blocking check of its own.
  if (!source.identity) return [];
  const targets = delivered.map((table) => nameAtDestination(settings, table));
  const published = new Set(tables.map(tableKey));
  const likeness = destination.identity ? await compareDatabases(source, destination) : 'different';
  const sharesDatabase = likeness !== 'different';
  const writesOverSource =
    sharesDatabase &&
    (targets.length === 0
      ? schemaPrefixOf(settings) === ''
      : targets.some((target) => published.has(tableKey(target))));
  const reserved = await ownSchemas(source, stateStore);
  const readsItsWrites =
    publishesAllTables || (!writesOverSource && targets.some(({ schema }) => schemas.includes(schema)));
  const publishesOwn = tables.some(({ schema }) => reserved.includes(schema)) || (sharesDatabase && readsItsWrites);
  const writesIntoStore =
    destination.identity !== null &&
    targets.some(({ schema }) => schema === STORE_SCHEMA) &&
    (await mayBeSameDatabase(destination, stateStore));
  const checks: (Check | false)[] = [
    writesOverSource && (likeness === 'same' ? SAME_DATABASE : PERHAPS_SAME_DATABASE),
    publishesOwn && {
      code: 'publishes_own_tables',
      severity: 'blocking',
      message:
        "The publication would include Tailrace's own tables, whose every write would then be replicated in turn.",
      fix: 'Use a publication that lists the tables or schemas to replicate.',
    },
    writesIntoStore && {
      code: 'destination_is_state_store',
      severity: 'blocking',
      message: `The pipeline would write into the schema "${STORE_SCHEMA}" of Tailrace's own state store.`,
      fix: 'Choose another database, or another schema prefix.',
    },
  ];
  return checks.filter((check) => check !== false);
}
