import type { RestartEstimate } from '../pipelines/api';
import type { TableName } from './table-name';

const ASSUMED_BYTES_PER_MS = (10 * 1024 ** 2) / 1000;
/** A smaller copy's time is mostly set-up, and says little about throughput. */
const TELLING_COPY_BYTES = 4 * 1024 ** 2;
const GB = 1024 ** 3;

export interface EstimatedTable extends TableName {
  sizeBytes: number | null;
  inInitialSync: boolean;
  staysPaused: boolean;
}

export interface EstimateFacts {
  tables: EstimatedTable[];
  /** The pipeline's earlier copies, of any table. */
  pastCopies: { sizeBytes: number; durationMs: number }[];
  costPerGbCopied: number | null;
}

function total(numbers: number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}

export function estimateCopy(
  facts: EstimateFacts,
): Omit<RestartEstimate, 'interruptedCopies' | 'resumedTables' | 'startsPipeline'> {
  const { tables, costPerGbCopied } = facts;
  const copied = tables.filter(({ inInitialSync, staysPaused }) => inInitialSync && !staysPaused);
  const copyBytes = total(copied.map(({ sizeBytes }) => sizeBytes ?? 0));
  const telling = facts.pastCopies.filter(
    ({ sizeBytes, durationMs }) => sizeBytes >= TELLING_COPY_BYTES && durationMs > 0,
  );
  const measured =
    total(telling.map(({ sizeBytes }) => sizeBytes)) / total(telling.map(({ durationMs }) => durationMs));
  return {
    tables: tables.map(({ schema, name, sizeBytes, inInitialSync, staysPaused }) => ({
      schema,
      name,
      sizeBytes,
      endsUpEmpty: !inInitialSync,
      staysPaused,
    })),
    copyBytes,
    durationMs: Math.ceil(copyBytes / (telling.length > 0 ? measured : ASSUMED_BYTES_PER_MS)),
    durationBasis: telling.length > 0 ? 'measured' : 'assumed',
    cost: costPerGbCopied === null ? null : (copyBytes / GB) * costPerGbCopied,
  };
}

/** Null until there is a rate to go by, and once the planner's estimate has proved too low. */
export function copyRemainingMs(
  copy: { rowsCopied: number; rowsEstimated: number | null; startedAt: string },
  nowMs: number,
): number | null {
  const { rowsCopied, rowsEstimated } = copy;
  const elapsedMs = nowMs - Date.parse(copy.startedAt);
  if (rowsEstimated === null || rowsCopied === 0 || rowsCopied >= rowsEstimated || elapsedMs < 1000) return null;
  return Math.round((elapsedMs * (rowsEstimated - rowsCopied)) / rowsCopied);
}
