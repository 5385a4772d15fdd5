import { causeAsCheck, refuseIfBlocked, refusingFailure } from '@/lib/control/control-error';
import { checkMove } from '@/lib/control/moves/preflight/check-move';
import { examineRules, firstOfEachKind, type ExaminedRules } from '@/lib/control/rules/examine-rules';
import { destinationAdmin } from '@/lib/destinations/registry';
import { hasConsent, type Consent } from '@/lib/engine/contract/assignment';
import type { DatabaseIdentity, DestinationInspection } from '@/lib/engine/contract/destination-admin';
import type { Purpose } from '@/lib/model/moves/purpose';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import { hasPostgresConnection, nameAtDestination, schemaPrefixOf } from '@/lib/model/pipelines/destinations-api';
import { isInInitialSync, type Settings } from '@/lib/model/pipelines/settings';
import { deliveredShapes } from '@/lib/model/rules/plan-rules';
import type { Rules } from '@/lib/model/rules/rules';
import type { Check, RetentionAdvice } from '@/lib/model/sources/api';
import { tableKey, type TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { WalBudgetPlan } from '@/lib/model/wal-budget/api';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import { selectSourceMemories } from '@/lib/store/monitoring/history';
import { readReplaceableTables, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { StoredRules } from '@/lib/store/rules/rules';
import { unsealConnection } from '@/lib/store/sources/sealed-connection';
import type { SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import {
  compareDatabases,
  destinationDatabase,
  postgresDatabase,
  stateStoreDatabase,
  storedDestination,
  type Database,
} from './compare-databases';
import { checkExistingTables } from './existing-tables';
import { checkHosts } from './host-checks';
import { checkInitialSync } from './initial-sync-check';
import { inspectSource } from './inspect-source';
import { checkOverlaps, writesToSourceServer } from './overlap-checks';
import { planBudget } from './plan-budget';
import type { CheckedTable } from './publication-checks';
import { checkReaderRole } from './reader-checks';
import { adviseRetention, checkRetention } from './retention-checks';

export interface Candidate {
  source: SourceRow;
  purpose: Purpose;
  publication: string;
  destination: DestinationSettings;
  settings: Settings;
  rules: Rules;
  /** What the pipeline has now, and what a save has to find unchanged. */
  savedRules: StoredRules;
  /** All that are there, or some by their names at the destination. */
  replaceExistingTables: boolean | TableName[] | undefined;
  /** All that preflight finds missing, or some of them. */
  createExtensions?: boolean | string[];
  /** The pipeline as it is now, when it is being edited. */
  current?: PipelineRecord;
}

export interface Examination {
  /** Blocking ones first. */
  checks: Check[];
  tables: CheckedTable[];
  ruled: ExaminedRules;
  /** The names that the tables and their histories would have at the destination. */
  targets: TableName[];
  copyBytes: number;
  retention: RetentionAdvice | null;
  walBudget: WalBudgetPlan;
  formerOwners: string[];
  abandoned: TableName[];
  /** Those that are missing and agreed to, which `admit` creates. */
  extensions: string[];
  /** What is learnt here and kept with the pipeline. */
  learnt: {
    destinationIdentity: DatabaseIdentity | null;
    writesToSourceServer: boolean;
    replaceableTables: Consent[];
  };
}

export async function inspectDestination(
  settings: DestinationSettings,
  tables: TableShape[],
): Promise<DestinationInspection> {
  try {
    return await destinationAdmin(settings).inspect(tables);
  } catch (error) {
    return { identity: null, existing: [], problems: [causeAsCheck(diagnose(error, 'destination'))] };
  }
}

/** An earlier agreement to replace a table holds only for the place where it was given. */
async function agreedEarlier(store: Store, { current, destination }: Candidate, place: Database): Promise<Consent[]> {
  if (!current || !place.identity || schemaPrefixOf(current.destination) !== schemaPrefixOf(destination)) return [];
  const consents = await readReplaceableTables(store.db, current.id);
  const holds = consents.length > 0 && (await compareDatabases(place, storedDestination(store, current))) === 'same';
  return holds ? consents : [];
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
  const shapes = source.tables.map(({ shape }) => shape);
  const published = { systemIdentifier: source.identity?.systemIdentifier ?? '', shapes, lineages: source.lineages };
  const ruled = examineRules(candidate.savedRules, candidate.rules, published, candidate);
  const delivered = deliveredShapes(ruled.tables.map(({ after }) => after));
  const targets = delivered.map((table) => nameAtDestination(candidate.destination, table));
  const inspection = await inspectDestination(candidate.destination, delivered);
  const databases = {
    source: postgresDatabase(connection, source.identity),
    destination: destinationDatabase(candidate.destination, inspection.identity),
    stateStore: await stateStoreDatabase(store),
  };
  const overlaps = await checkOverlaps(databases, source, candidate.destination, delivered);
  // Nobody should be offered to replace or to alter the tables of the source or of the state store.
  const isOffLimits = overlaps.some(({ code }) => code === 'same_database' || code === 'destination_is_state_store');
  const destination = isOffLimits ? { ...inspection, existing: [], problems: [], warnings: [] } : inspection;
  const agreed = await agreedEarlier(store, candidate, databases.destination);
  const { replaceExistingTables: agreedNow } = candidate;
  const named = new Set(Array.isArray(agreedNow) ? agreedNow.map(tableKey) : []);
  const existing = await checkExistingTables(store, {
    destination,
    database: databases.destination,
    targets,
    type: candidate.destination.type,
    pipelineId,
    mayReplace: ({ table, destinationName, occupantId }) =>
      agreedNow === true || named.has(tableKey(destinationName)) || hasConsent(agreed, table, occupantId),
  });
  const copied = source.tables.filter((table) => isInInitialSync(settings.initialSync, table));
  const [samples] = await selectSourceMemories(store.db, [candidate.source.id]);
  const retention = source.retention && adviseRetention(source.retention, samples?.trail ?? [], copied);
  const walBudget = await planBudget(store, candidate, source, ruled, retention);
  // A move takes its types and extensions from the dump.
  const textColumns = isOffLimits || candidate.purpose === 'move' ? [] : (inspection.textColumns ?? []);
  const { createExtensions = false } = candidate;
  const extensions = textColumns
    .flatMap((warning) => warning.extensions ?? [])
    .filter((name) => (Array.isArray(createExtensions) ? createExtensions.includes(name) : createExtensions));
  const common = [
    ...(retention ? checkRetention(retention, walBudget.chosen) : []),
    ...source.checks,
    ...(await checkHosts(connection, 'source')),
    ...(hasPostgresConnection(candidate.destination)
      ? await checkHosts(candidate.destination.connection, 'destination')
      : []),
    ...firstOfEachKind(ruled.checks),
    ...overlaps,
    ...destination.problems.map((problem): Check => ({ ...problem, severity: 'blocking' })),
    ...(destination.warnings ?? []).map((warning): Check => ({ ...warning, severity: 'warning' })),
    ...textColumns
      .filter((warning) => !warning.extensions?.every((name) => extensions.includes(name)))
      .map((warning): Check => ({ ...warning, severity: 'warning' })),
    ...existing.checks,
    ...(destination.identity ? await checkReaderRole(candidate, delivered) : []),
    ...checkInitialSync(settings.initialSync, source.tables, candidate.current?.settings.initialSync),
  ];
  const examined = { checks: common, connection, databases, published: source.tables, existing: destination.existing };
  const checks = candidate.purpose === 'move' ? await checkMove(candidate, examined) : common;
  return {
    checks: checks.sort((a, b) => Number(b.severity === 'blocking') - Number(a.severity === 'blocking')),
    tables: source.tables,
    ruled,
    targets,
    copyBytes: copied.reduce((total, { sizeBytes }) => total + sizeBytes, 0),
    retention,
    walBudget,
    formerOwners: existing.formerOwners,
    abandoned: existing.abandoned,
    extensions,
    learnt: {
      destinationIdentity: destination.identity,
      writesToSourceServer: await writesToSourceServer(databases),
      replaceableTables: existing.replaceable,
    },
  };
}

/** Refuses a candidate that fails preflight, and changes nothing. */
export async function requirePreflight(store: Store, candidate: Candidate): Promise<Examination> {
  const examination = await examine(store, candidate);
  refuseIfBlocked(examination.checks);
  return examination;
}

/** Refuses a candidate that fails preflight, and clears the way for one that passes. */
export async function admit(store: Store, candidate: Candidate): Promise<Examination> {
  const examination = await requirePreflight(store, candidate);
  const admin = destinationAdmin(candidate.destination);
  if (admin.createExtensions && examination.extensions.length > 0)
    await refusingFailure(admin.createExtensions(examination.extensions));
  for (const id of examination.formerOwners) await refusingFailure(admin.forget(id));
  if (admin.release && examination.abandoned.length > 0) await refusingFailure(admin.release(examination.abandoned));
  return examination;
}
