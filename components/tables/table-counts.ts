import { formatCount } from '@/lib/model/format';
import { TABLE_STATE_LABELS } from '@/lib/model/state-labels';
import { TABLE_STATES, type PipelineState, type TableState } from '@/lib/model/states';

type Counts = Record<TableState, number>;

export function countTables(counts: Counts): number {
  return TABLE_STATES.reduce((sum, state) => sum + counts[state], 0);
}

export function isInitialSyncUnderway(counts: Counts): boolean {
  return counts.queued + counts.copying + counts.copied + counts.restarting > 0;
}

/** Nothing is flowing, or known to be, so a table's Live says only how it was left. */
export function areStatesPast(pipelineState: PipelineState): boolean {
  return ['stopped', 'failed', 'unknown', 'finished'].includes(pipelineState);
}

/** "1 copying · 7 live". `repairing` is how many of those that count as copying are being repaired. */
export function describeCounts(counts: Partial<Counts>, repairing = 0): string {
  return TABLE_STATES.flatMap((state) => {
    const word = state === 'error' ? 'failed' : TABLE_STATE_LABELS[state].label.toLowerCase();
    const count = counts[state] ?? 0;
    if (state !== 'copying') return { word, count };
    return [
      { word, count: count - repairing },
      { word: 'repairing', count: repairing },
    ];
  })
    .filter(({ count }) => count > 0)
    .map(({ word, count }) => `${formatCount(count)} ${word}`)
    .join(' · ');
}
