import type { StateLabel } from '../state-labels';
import type { PipelineState } from '../states';
import type { TableResult, VerificationSummary } from './api';
import type { RowDifference } from './verdict';

export const TABLE_RESULT_LABELS: Record<TableResult, StateLabel> = {
  different: {
    label: 'Different',
    tone: 'danger',
    explanation: 'At the same WAL position, the destination did not hold what the source publishes.',
  },
  skipped: { label: 'Skipped', tone: 'neutral', explanation: 'It was not compared, so nothing is known either way.' },
  equal: { label: 'Equal', tone: 'ok', explanation: 'Every published row was the same on both sides.' },
};

export const DIFFERENCE_LABELS: Record<RowDifference['kind'], string> = {
  missing: 'Missing from the destination',
  extra: 'Only in the destination',
  changed: 'With other values',
};

const ENDINGS = {
  running: { label: 'Running', tone: 'info', passing: true, explanation: 'Replication goes on meanwhile.' },
  failed: { label: 'Failed', tone: 'warning', explanation: 'It ended before every table was compared.' },
  cancelled: { label: 'Cancelled', tone: 'neutral', explanation: 'It was ended before every table was compared.' },
} satisfies Record<string, StateLabel>;

/** Equal is said only when every table was compared. */
export function verificationLabel({ state, counts }: Pick<VerificationSummary, 'state' | 'counts'>): StateLabel {
  if (state !== 'done') return ENDINGS[state];
  if (counts.different > 0) return { ...TABLE_RESULT_LABELS.different, explanation: 'At least one table differed.' };
  if (counts.equal === 0) return { ...TABLE_RESULT_LABELS.skipped, explanation: 'No table could be compared.' };
  if (counts.skipped === 0) return { ...TABLE_RESULT_LABELS.equal, explanation: 'Every table was the same.' };
  return {
    label: 'Partly verified',
    tone: 'neutral',
    explanation: 'No difference was found, but some tables were skipped.',
  };
}

export function whyNotVerifiable(state: PipelineState): string | null {
  if (state === 'stopped' || state === 'stopping') return 'The pipeline is stopped. Start it to verify its data.';
  if (state === 'failed') return 'The pipeline is failing. Its data can be verified once it has recovered.';
  return state === 'unknown' ? 'The pipeline is not reporting, so its data cannot be verified.' : null;
}
