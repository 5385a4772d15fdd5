import { destinationAdmin, nameAtDestination } from '@/lib/destinations/registry';
import type { DatabaseIdentity, DestinationInspection } from '@/lib/engine/contract/destination-admin';
import { schemaPrefixOf } from '@/lib/model/api/destinations';
import type { Check, RetentionAdvice } from '@/lib/model/api/source';
import type { DestinationSettings } from '@/lib/model/destination';
import type { Settings } from '@/lib/model/settings';
import { listTables } from '@/lib/model/table-list';
import { tableKey, type TableName } from '@/lib/model/table-name';
import { diagnose } from '@/lib/postgres/diagnose';
import { selectSourceMemories } from '@/lib/store/history';
import { readStoreIdentity } from '@/lib/store/identity';
import { readReplaceableTables, type PipelineRecord } from '@/lib/store/pipelines';
import { unsealConnection } from '@/lib/store/sealed-connection';
import type { SourceRow } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { causeAsCheck, refuseIfBlocked, refusingFailure } from '../control-error';
import { initialSyncTest } from '../describe-tables';
import { checkExistingTables } from './existing-tables';
import { inspectSource } from './inspect-source';
import { checkOverlaps, isSameDatabase } from './overlap-checks';
import type { CheckedTable } from './publication-checks';
import { adviseRetention, checkRetention } from './retention-checks';

export interface Candidate {
  source: SourceRow;
  publication: string;
  destination: DestinationSettings;
  settings: Settings;
  replaceExistingTables: boolean | undefined;
  /** The pipeline as it is now, when it is being edited. */
  current?: PipelineRecord;
}

export interface Examination {
  /** Blocking ones first. */
  checks: Check[];
  tables: CheckedTable[];
  copyBytes: number;
  retention: RetentionAdvice | null;
  formerOwners: string[];
  /** What is learnt here and kept with the pipeline. */
  learnt: {
    destinationIdentity: DatabaseIdentity | null;
    writesToSourceServer: boolean;
    replaceableTables: TableName[];
  };
}

async function inspectDestination(
  settings: DestinationSettings,
  tables: CheckedTable[],
): Promise<DestinationInspection> {
  try {
    return await destinationAdmin(settings).inspect(tables.map(({ shape }) => shape));
  } catch (error) {
    return { identity: null, existing: [], problems: [causeAsCheck(diagnose(error, 'destination').diagnosis)] };
  }
}

/** An earlier agreement to replace a table holds only for the place where it was given. */
async function agreedEarlier(
  store: Store,
  { current, destination }: Candidate,
  identity: DatabaseIdentity | null,
): Promise<Set<string>> {
  const isSamePlace =
    isSameDatabase(current?.destinationIdentity, identity) &&
    current !== undefined &&
    schemaPrefixOf(current.destination) === schemaPrefixOf(destination);
  return new Set(isSamePlace ? (await readReplaceableTables(store.db, current.id)).map(tableKey) : []);
}

function checkInitialSync({ initialSync }: Settings, tables: TableName[]): Check[] {
  const published = new Set(tables.map(tableKey));
  const strangers =
    'tables' in initialSync ? initialSync.tables.filter((table) => !published.has(tableKey(table))) : [];
  if (tables.length === 0 || strangers.length === 0) return [];
  const message = `The Initial sync selection names ${listTables(strangers)}, which the publication does not have.`;
  return [
    {
      code: 'initial_sync_unknown_tables',
      severity: 'warning',
      message,
      fix: 'Check the spelling and the letter case.',
    },
  ];
}

/** Looks at both ends of a pipeline, changing nothing, and reports all that it finds. */
export async function examine(store: Store, candidate: Candidate): Promise<Examination> {
  const { publication, settings } = candidate;
  const pipelineId = candidate.current?.id;
  const connection = unsealConnection(store, candidate.source);
  const source = await inspectSource({
    connection,
    publication,
    tableSyncWorkers: settings.tableSyncWorkers,
    pipelineId,
  });
  const destination = await inspectDestination(candidate.destination, source.tables);
  const storeIdentity = await readStoreIdentity(store.db);
  const overlaps = checkOverlaps(source, destination.identity, storeIdentity, candidate.destination);
  const agreed = await agreedEarlier(store, candidate, destination.identity);
  const existing = await checkExistingTables(store, {
    // Nobody should be offered to replace the source's own tables.
    destination: overlaps.some(({ code }) => code === 'same_database') ? { ...destination, existing: [] } : destination,
    targets: source.tables.map((table) => nameAtDestination(candidate.destination, table)),
    isPostgres: candidate.destination.type === 'postgres',
    pipelineId,
    mayReplace: (table) => candidate.replaceExistingTables === true || agreed.has(tableKey(table)),
  });
  const copied = source.tables.filter(initialSyncTest(settings.initialSync));
  const [samples] = await selectSourceMemories(store.db, [candidate.source.id]);
  const retention = source.retention && adviseRetention(source.retention, samples?.trail ?? [], copied);
  const checks = [
    ...(retention ? checkRetention(retention) : []),
    ...source.checks,
    ...overlaps,
    ...destination.problems.map((problem): Check => ({ ...problem, severity: 'blocking' })),
    ...existing.checks,
    ...checkInitialSync(settings, source.tables),
  ];
  return {
    checks: checks.sort((a, b) => Number(b.severity === 'blocking') - Number(a.severity === 'blocking')),
    tables: source.tables,
    copyBytes: copied.reduce((total, { sizeBytes }) => total + sizeBytes, 0),
    retention,
    formerOwners: existing.formerOwners,
    learnt: {
      destinationIdentity: destination.identity,
      writesToSourceServer: [destination.identity, storeIdentity].some(
        (other) => other && other.systemIdentifier === source.identity?.systemIdentifier,
      ),
      replaceableTables: existing.replaceable,
    },
  };
}

/** Refuses a candidate that fails preflight, and clears the way for one that passes. */
export async function admit(store: Store, candidate: Candidate): Promise<Examination> {
  const examination = await examine(store, candidate);
  refuseIfBlocked(examination.checks);
  for (const id of examination.formerOwners) await refusingFailure(destinationAdmin(candidate.destination).forget(id));
  return examination;
}
