// A copy or a repair can wait for hours, as while its pipeline is stopped, and its speed limit can change while it
// runs. Rows divided by the time since its start would then say nothing, so its rate is measured from report to report.
import type { CopyProgress } from '../pipelines/api';
import { deriveTableState, type TableFacts } from '../pipelines/pipeline-state';
import type { PipelineState } from '../states';
import type { LoadMethod, RunningLoad } from './load';

/** Work that was done this long ago counts for half as much as work that is done now. */
const HALF_LIFE_MS = 10_000;
const SHORTEST_MEASUREMENT_MS = 1000;
/** A load that has not moved for this long is held up, and its earlier rate no longer applies. */
const HELD_UP_AFTER_MS = 15_000;

export interface LoadPace {
  /** When the load was last seen to move, or to go back to work. */
  atMs: number;
  /** The rows that it has read lately, and the working time that they took. Both fade with `HALF_LIFE_MS`. */
  rows: number;
  ms: number;
}

export interface SeenLoad {
  copy: RunningLoad | null;
  pace: LoadPace | null;
  /** Whether the process that reports now was already working on it then. */
  wasAtWork: boolean;
}

/** The pace after one more report of a table. */
export function nextPace(before: SeenLoad | undefined, copy: RunningLoad | null, nowMs: number): LoadPace | null {
  if (!copy) return null;
  if (!before?.pace || before.copy?.startedAt !== copy.startedAt) return { atMs: nowMs, rows: 0, ms: 0 };
  const { pace } = before;
  const [rows, ms] = [copy.rowsCopied - before.copy.rowsCopied, nowMs - pace.atMs];
  // The count falls when a load goes back to its last stored cursor, which is a gap too.
  if (!before.wasAtWork || rows < 0) return { ...pace, atMs: nowMs };
  if (rows === 0) return pace;
  const weight = 0.5 ** (ms / HALF_LIFE_MS);
  return { atMs: nowMs, rows: pace.rows * weight + rows, ms: pace.ms * weight + ms };
}

export interface LoadForecast {
  rowsPerSecond: number | null;
  remainingMs: number | null;
}

/** `pace` is null for a load that is not at work. There is no time left once the planner's estimate has proved too low. */
export function forecastLoad(copy: RunningLoad, pace: LoadPace | null, nowMs: number): LoadForecast {
  const isMeasured = pace !== null && pace.ms >= SHORTEST_MEASUREMENT_MS && nowMs - pace.atMs < HELD_UP_AFTER_MS;
  if (!isMeasured || copy.step !== 'reading') return { rowsPerSecond: null, remainingMs: null };
  const rowsPerMs = pace.rows / pace.ms;
  const rowsLeft = (copy.rowsEstimated ?? 0) - copy.rowsCopied;
  return { rowsPerSecond: rowsPerMs * 1000, remainingMs: rowsLeft > 0 ? Math.round(rowsLeft / rowsPerMs) : null };
}

/** Whether a request starts an unfinished load over. A repair waits for a copy that is under way instead. */
export function startsOver(load: RunningLoad, request: LoadMethod): boolean {
  return request === 'copy' || load.method === 'repair';
}

/** A table's unfinished load as the API shows it, unless a pending request has voided its progress. */
export function progressOf(
  table: TableFacts & Pick<SeenLoad, 'copy' | 'pace'>,
  pipelineState: PipelineState,
  nowMs: number,
): CopyProgress | null {
  if (!table.copy || (table.restartPending && startsOver(table.copy, table.repairPending ? 'repair' : 'copy')))
    return null;
  const isAtWork = pipelineState === 'running' && deriveTableState(pipelineState, table) === 'copying';
  // Field by field, because support sees it too, and the engine keeps these figures beside the keys that it has reached.
  const { method, step, resumes, rowsCopied, rowsEstimated, bytesCopied, differences, startedAt } = table.copy;
  return {
    ...{ method, step, resumes, rowsCopied, rowsEstimated, bytesCopied, differences, startedAt },
    ...forecastLoad(table.copy, isAtWork ? table.pace : null, nowMs),
  };
}
