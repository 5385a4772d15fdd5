import { formatBytes, formatCount, formatCountOf, formatRoughDuration } from '@/lib/model/format';
import type { CopyProgress } from '@/lib/model/pipelines/api';

export interface CopyDescription {
  /** Null when the total is not known. */
  fraction: number | null;
  text: string;
}

/** The total is only the planner's estimate, so a copy never reads 100%, and one that outgrows it has no total. */
export function describeCopy({ rowsCopied, rowsEstimated, bytesCopied, remainingMs }: CopyProgress): CopyDescription {
  if (!rowsEstimated || rowsCopied > rowsEstimated) {
    return { fraction: null, text: `${formatCountOf(rowsCopied, 'row')} so far · ${formatBytes(bytesCopied)}` };
  }
  const rows = `${formatCount(rowsCopied)} of about ${formatCountOf(rowsEstimated, 'row')}`;
  return {
    fraction: Math.min(rowsCopied / rowsEstimated, 0.99),
    text: remainingMs === null ? rows : `${rows} · ${formatRoughDuration(remainingMs)} left`,
  };
}
