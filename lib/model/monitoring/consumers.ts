import { truncateMessage } from '../failure';
import type { TableState } from '../states';
import { compareTables, type TableName } from '../tables/table-name';
import type { ConsumerTable, EtlPipeline, Subscription } from './api';

export interface SubscriptionReading extends Omit<Subscription, 'state' | 'tableCounts' | 'tables'> {
  enabled: boolean;
  /** Its option `disable_on_error`, which came with the error counts in Postgres 15. */
  disablesOnError: boolean;
  hasWorker: boolean;
  /** Its apply worker, once that has heard from the publisher. */
  worker?: { pid: number; receivedPosition: number } | null;
  /** A standby has its primary's subscriptions, and never their workers or statistics. */
  isOnStandby: boolean;
  tables: SubscribedTable[];
}

interface SubscribedTable extends TableName {
  /** `pg_subscription_rel.srsubstate`. */
  state: string;
  /** Whether a table sync worker is running for it. */
  hasWorker: boolean;
  /** As a copy that was rolled back leaves them. */
  hasDeadRows: boolean;
}

/** A current row of `etl.replication_state`. */
export interface EtlTableReading extends TableName {
  pipelineId: string;
  state: string;
  reason: string | null;
  solution: string | null;
  nextRetry: string | null;
}

export interface ConsumerReading {
  subscriptions: SubscriptionReading[];
  /** Null when the role may not read them. */
  etlTables: EtlTableReading[] | null;
}

const SUBSCRIPTION_STATES = new Map<string, TableState>([
  ['i', 'queued'],
  ['d', 'copying'],
  ['f', 'copied'],
  ['s', 'live'],
  ['r', 'live'],
]);

const ETL_STATES = new Map<string, TableState>([
  ['init', 'queued'],
  ['data_sync', 'copying'],
  ['finished_copy', 'copied'],
  ['sync_done', 'live'],
  ['ready', 'live'],
  ['errored', 'error'],
]);

const BY_URGENCY: TableState[] = ['error', 'unknown', 'copying', 'copied', 'queued', 'paused', 'not_available', 'live'];

function arrange(tables: ConsumerTable[]): Pick<Subscription, 'tables' | 'tableCounts'> {
  const tableCounts: Subscription['tableCounts'] = {};
  for (const { state } of tables) tableCounts[state] = (tableCounts[state] ?? 0) + 1;
  const rank = ({ state }: ConsumerTable): number => BY_URGENCY.indexOf(state);
  return {
    tableCounts,
    tables: tables.toSorted((a, b) => rank(a) - rank(b) || compareTables(a, b)),
  };
}

export function awaitsCopy({ state }: SubscribedTable): boolean {
  return state !== 's' && state !== 'r';
}

/**
 * Postgres has no state for a failed copy. The worker exits, the table keeps the state that it had reached, and another
 * worker tries a few seconds later. So a failure is told from what it leaves behind.
 */
export function failedCopies({ tables, syncErrorCount }: SubscriptionReading): TableName[] {
  // Before Postgres 15 errors are not counted.
  if (syncErrorCount === 0) return [];
  const isAnyCopying = tables.some(({ hasWorker }) => hasWorker);
  return tables.filter(awaitsCopy).filter(({ state, hasWorker, hasDeadRows }) => {
    // A worker that cannot even connect to the publisher leaves its table in the first state.
    if (state === 'i') return syncErrorCount !== null && !isAnyCopying;
    return !hasWorker || (state === 'd' && hasDeadRows && syncErrorCount !== null);
  });
}

export function subscriptionState(reading: SubscriptionReading): Subscription['state'] {
  const { enabled, disablesOnError, applyErrorCount, syncErrorCount } = reading;
  // Postgres does not record who disabled a subscription, so this is the only sign that an error did.
  if (!enabled) return disablesOnError && (applyErrorCount || syncErrorCount) ? 'disabled_on_error' : 'disabled';
  if (reading.isOnStandby) return 'standby';
  if (!reading.hasWorker) return 'down';
  return failedCopies(reading).length > 0 ? 'failing' : 'running';
}

/** The catalog goes on calling a table ready while nothing is applied to it. */
const WHILE_NOT_APPLYING: Partial<Record<Subscription['state'], TableState>> = {
  disabled: 'paused',
  disabled_on_error: 'not_available',
  down: 'not_available',
  standby: 'unknown',
};

export function describeSubscription(reading: SubscriptionReading): Subscription {
  const { enabled, disablesOnError, hasWorker, worker, isOnStandby, tables, ...facts } = reading;
  const state = subscriptionState(reading);
  const failed = new Set(failedCopies(reading));
  const stateOf = (table: SubscribedTable): TableState =>
    WHILE_NOT_APPLYING[state] ?? (failed.has(table) ? 'error' : (SUBSCRIPTION_STATES.get(table.state) ?? 'unknown'));
  return {
    ...facts,
    lastMessageAt: facts.lastMessageAt && new Date(facts.lastMessageAt).toISOString(),
    state,
    ...arrange(tables.map((table) => ({ schema: table.schema, name: table.name, state: stateOf(table), error: null }))),
  };
}

export function isEtlSlot(name: string): boolean {
  return name.startsWith('supabase_etl_');
}

export function etlSlotNames({ applySlot, tableSyncSlots }: EtlPipeline): string[] {
  return applySlot ? [applySlot, ...tableSyncSlots] : tableSyncSlots;
}

function describeEtlTable({ schema, name, reason, solution, nextRetry, ...row }: EtlTableReading): ConsumerTable {
  const state = ETL_STATES.get(row.state) ?? 'unknown';
  if (state !== 'error') return { schema, name, state, error: null };
  const retryAtMs = Date.parse(nextRetry ?? '');
  const error = {
    message: truncateMessage(reason ?? 'The engine recorded no reason.'),
    hint: solution && truncateMessage(solution),
    nextRetryAt: Number.isNaN(retryAtMs) ? null : new Date(retryAtMs).toISOString(),
  };
  return { schema, name, state, error };
}

/** How many tables each pipeline had in each state. It has no errors, since those can quote rows. */
export interface SeenEtl {
  at: string;
  pipelines: Pick<EtlPipeline, 'id' | 'tableCounts'>[];
}

/**
 * A pipeline counts if it has a slot or a table state: one whose slot was dropped is worth seeing too. `lastSeen` stands
 * in for rows that cannot be read now.
 */
export function groupEtlPipelines(slotNames: string[], rows: EtlTableReading[], lastSeen?: SeenEtl): EtlPipeline[] {
  const pipelines = new Map<string, EtlPipeline & { tables: ConsumerTable[] }>();
  const pipelineOf = (id: string): EtlPipeline & { tables: ConsumerTable[] } => {
    const pipeline = pipelines.get(id) ?? { id, applySlot: null, tableSyncSlots: [], tableCounts: {}, tables: [] };
    pipelines.set(id, pipeline);
    return pipeline;
  };
  for (const name of slotNames) {
    const [, applyId, syncId] = /^supabase_etl_(?:apply_(.+)|table_sync_(.+)_\d+)$/.exec(name) ?? [];
    if (applyId) pipelineOf(applyId).applySlot = name;
    if (syncId) pipelineOf(syncId).tableSyncSlots.push(name);
  }
  for (const row of rows) pipelineOf(row.pipelineId).tables.push(describeEtlTable(row));
  for (const pipeline of pipelines.values()) Object.assign(pipeline, arrange(pipeline.tables));
  for (const { id, tableCounts } of lastSeen?.pipelines ?? [])
    Object.assign(pipelineOf(id), { tableCounts, lastSeenAt: lastSeen?.at });
  return [...pipelines.values()].sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
}
