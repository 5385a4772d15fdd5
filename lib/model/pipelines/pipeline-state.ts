import type { Failure } from '../failure';
import type { PipelineState, TableState } from '../states';

/** The `cdc_ingests` view holds the same figure. */
export const SILENCE_LIMIT_MS = 15_000;

export type ProcessState = 'stopped' | 'starting' | 'running' | 'failed' | 'gave_up';

export interface WantedPipeline {
  wanted: 'running' | 'stopped';
  revision: number;
  intent: 'start' | 'restart';
  requestedAt: Date;
  finishedAt?: Date | null;
}

export interface ObservedPipeline {
  revision: number;
  hasProcess: boolean;
  state: ProcessState;
  failure: Failure | null;
  reportedAt: Date;
}

export function derivePipelineState(wish: WantedPipeline, observed: ObservedPipeline, nowMs: number): PipelineState {
  if (wish.finishedAt) return 'finished';
  const silentForMs = nowMs - observed.reportedAt.getTime();
  if (wish.wanted === 'stopped') {
    if (!observed.hasProcess) return 'stopped';
    // A runner cut off from the state store keeps its pipelines going, so silence does not prove a stop.
    return silentForMs > SILENCE_LIMIT_MS ? 'unknown' : 'stopping';
  }
  if (Math.min(silentForMs, nowMs - wish.requestedAt.getTime()) > SILENCE_LIMIT_MS) return 'unknown';
  if (observed.revision < wish.revision) return wish.intent === 'restart' ? 'restarting' : 'starting';
  if (observed.state === 'failed' || observed.state === 'gave_up') return 'failed';
  return observed.state === 'running' ? 'running' : 'starting';
}

/** Why the pipeline is Failed, or why it cannot simply be started again. */
export function derivePipelineError(state: PipelineState, { failure }: ObservedPipeline): Failure | null {
  if (state === 'failed') return failure;
  return state === 'stopped' && failure?.nextRetryAt === null ? failure : null;
}

const REPORTED_STATES = ['queued', 'copying', 'copied', 'live', 'paused', 'error'] as const;
const PHASES = ['backfilling', 'streaming'] as const;

export interface TableFacts {
  reported: (typeof REPORTED_STATES)[number];
  phase: (typeof PHASES)[number];
  /** Whether the report came from the pipeline's latest process. */
  isCurrent: boolean;
  /** A restart or a repair was asked for, and the engine has not taken it up. */
  restartPending: boolean;
  /** That request is only for a repair. */
  repairPending: boolean;
  pauseWanted: boolean;
  /** It has failed, and no retry will come. */
  hasEndedIntake: boolean;
}

/** Whether the table gets a copy or a repair with nothing more asked of the operator. */
export function isCopyComing({ restartPending, phase, pauseWanted, hasEndedIntake }: TableFacts): boolean {
  return !pauseWanted && (restartPending || (phase === 'backfilling' && !hasEndedIntake));
}

const FLAGS = ['isCurrent', 'restartPending', 'repairPending', 'pauseWanted', 'hasEndedIntake'] as const;

/** Each of the flags doubles the list, with one half for false and one for true. */
export const EVERY_TABLE_FACTS = FLAGS.reduce<Partial<TableFacts>[]>(
  (list, flag) => list.flatMap((facts) => [false, true].map((value) => ({ ...facts, [flag]: value }))),
  REPORTED_STATES.flatMap((reported) => PHASES.map((phase) => ({ reported, phase }))),
) as TableFacts[];

/** With no engine to report a pause, this says what the engine would: only a failure with no retry outranks it. */
function stateWhileIdle({ reported, phase, pauseWanted, hasEndedIntake }: TableFacts): TableState {
  if (pauseWanted && !hasEndedIntake) return 'paused';
  if (reported !== 'paused') return reported;
  return phase === 'streaming' ? 'live' : 'queued';
}

export function deriveTableState(pipeline: PipelineState, table: TableFacts): TableState {
  if (pipeline === 'unknown') return 'unknown';
  if (table.restartPending) return table.pauseWanted ? 'paused' : table.repairPending ? 'queued' : 'restarting';
  if (pipeline === 'stopped' || pipeline === 'failed' || pipeline === 'finished') return stateWhileIdle(table);
  return pipeline === 'running' && table.isCurrent ? table.reported : 'not_available';
}

/** Most in need of attention first. */
export const TABLE_STATE_ORDER: readonly TableState[] = [
  'error',
  'paused',
  'restarting',
  'copying',
  'copied',
  'queued',
  'unknown',
  'not_available',
  'live',
];
