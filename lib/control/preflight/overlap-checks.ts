import { isDeepStrictEqual } from 'node:util';
import { nameAtDestination } from '@/lib/destinations/registry';
import type { DatabaseIdentity } from '@/lib/engine/contract/destination-admin';
import { schemaPrefixOf } from '@/lib/model/api/destinations';
import type { Check } from '@/lib/model/api/source';
import { BOOKKEEPING_SCHEMA, type DestinationSettings } from '@/lib/model/destination';
import { tableKey } from '@/lib/model/table-name';
import { STORE_SCHEMA } from '@/lib/store/schema/columns';
import type { SourceInspection } from './inspect-source';

type Identity = DatabaseIdentity | null | undefined;

/** By system identifier, since one database goes by many host names. */
export function isSameDatabase(a: Identity, b: Identity): boolean {
  return Boolean(a) && isDeepStrictEqual(a, b);
}

/** The schemas of a source that are Tailrace's own, and so may not be published. */
export function ownSchemas(source: Identity, stateStore: Identity): string[] {
  return [BOOKKEEPING_SCHEMA, ...(isSameDatabase(source, stateStore) ? [STORE_SCHEMA] : [])];
}

/** Where the source, the destination and the state store are not all apart. */
export function checkOverlaps(
  source: SourceInspection,
  destination: Identity,
  stateStore: Identity,
  settings: DestinationSettings,
): Check[] {
  const targets = source.tables.map((table) => nameAtDestination(settings, table));
  const published = new Set(source.tables.map(tableKey));
  const sharesDatabase = isSameDatabase(source.identity, destination);
  const writesOverSource =
    sharesDatabase && (schemaPrefixOf(settings) === '' || targets.some((target) => published.has(tableKey(target))));
  const reserved = ownSchemas(source.identity, stateStore);
  const publishesOwn =
    source.tables.some(({ schema }) => reserved.includes(schema)) || (sharesDatabase && source.publishesAllTables);
  const checks: (Check | false)[] = [
    writesOverSource && {
      code: 'same_database',
      severity: 'blocking',
      message:
        'The destination is the same database as the source, so the pipeline would write over the tables that it reads.',
      fix: 'Choose another database, or a schema prefix that keeps the names apart.',
    },
    publishesOwn && {
      code: 'publishes_own_tables',
      severity: 'blocking',
      message:
        "The publication would include Tailrace's own tables, whose every write would then be replicated in turn.",
      fix: 'Use a publication that lists the tables or schemas to replicate.',
    },
    isSameDatabase(destination, stateStore) &&
      targets.some(({ schema }) => schema === STORE_SCHEMA) && {
        code: 'destination_is_state_store',
        severity: 'blocking',
        message: `The pipeline would write into the schema "${STORE_SCHEMA}" of Tailrace's own state store.`,
        fix: 'Choose another database, or another schema prefix.',
      },
  ];
  return checks.filter((check) => check !== false);
}
