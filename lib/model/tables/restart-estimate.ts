import type { RestartEstimate } from '../pipelines/api';
import type { Settings } from '../pipelines/settings';
import type { Keep } from '../rules/rules';
import { COPY_BYTES_PER_SECOND } from '../sources/retention-advice';
import type { LoadMethod } from './load';
import type { TableName } from './table-name';

/** A smaller table's time is mostly set-up, and says little about throughput. */
const TELLING_BYTES = 4 * 1024 ** 2;
const GB = 1024 ** 3;

export interface EstimatedTable extends TableName {
  sizeBytes: number | null;
  method: LoadMethod;
  inInitialSync: boolean;
  staysPaused: boolean;
  keep?: Keep;
}

export interface PastLoad {
  sizeBytes: number;
  durationMs: number;
}

export interface EstimateFacts extends Pick<Settings, 'costPerGbCopied' | 'maxCopyBytesPerSecond'> {
  tables: EstimatedTable[];
  /** The pipeline's earlier copies and repairs, of any table. */
  past: Record<LoadMethod, PastLoad[]>;
}

type Figures = Pick<RestartEstimate, 'tables' | 'copyBytes' | 'compareBytes' | 'durationMs' | 'durationBasis' | 'cost'>;

function total(numbers: number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}

function measuredBytesPerSecond(past: PastLoad[]): number | null {
  const telling = past.filter(({ sizeBytes, durationMs }) => sizeBytes >= TELLING_BYTES && durationMs > 0);
  if (telling.length === 0) return null;
  return (1000 * total(telling.map(({ sizeBytes }) => sizeBytes))) / total(telling.map(({ durationMs }) => durationMs));
}

export function estimateLoads({ tables, past, costPerGbCopied, maxCopyBytesPerSecond }: EstimateFacts): Figures {
  const read = tables.filter(({ inInitialSync, staysPaused }) => inInitialSync && !staysPaused);
  const bytesOf = (wanted: LoadMethod): number =>
    total(read.map(({ method, sizeBytes }) => (method === wanted ? (sizeBytes ?? 0) : 0)));
  const [copyBytes, compareBytes] = [bytesOf('copy'), bytesOf('repair')];
  const copyRate = measuredBytesPerSecond(past.copy);
  // A repair reads every row of the source as a copy does, so a copy's rate serves until a repair has been measured.
  const repairRate = measuredBytesPerSecond(past.repair) ?? copyRate;
  const freeSeconds =
    copyBytes / (copyRate ?? COPY_BYTES_PER_SECOND) + compareBytes / (repairRate ?? COPY_BYTES_PER_SECOND);
  const limitedSeconds = (copyBytes + compareBytes) / (maxCopyBytesPerSecond ?? Infinity);
  const isMeasured = (copyBytes === 0 && compareBytes > 0 ? repairRate : copyRate) !== null;
  return {
    tables: tables.map(({ schema, name, sizeBytes, method, inInitialSync, staysPaused, keep }) => ({
      schema,
      name,
      sizeBytes,
      method: inInitialSync ? method : 'copy',
      endsUpEmpty: !inInitialSync,
      staysPaused,
      keep,
    })),
    copyBytes,
    compareBytes,
    durationMs: Math.ceil(1000 * Math.max(freeSeconds, limitedSeconds)),
    durationBasis: limitedSeconds > freeSeconds ? 'limited' : isMeasured ? 'measured' : 'assumed',
    cost: costPerGbCopied === null ? null : (copyBytes / GB) * costPerGbCopied,
  };
}
