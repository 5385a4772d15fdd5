import { formatCount, formatCountOf } from '@/lib/model/format';
import type { VerificationSummary } from '@/lib/model/verification/api';

type Run = Pick<VerificationSummary, 'state' | 'counts'>;

export function countVerdicts({ counts }: Run): number {
  return counts.different + counts.skipped + counts.equal;
}

/** Of a verification that has ended. It never says more than was compared. */
export function describeOutcome(run: Run): string {
  const { different, skipped, equal } = run.counts;
  const all = formatCountOf(countVerdicts(run), 'table');
  const differ = different === 1 ? 'differs' : 'differ';
  if (run.state !== 'done') {
    if (different > 0) return `Ended after ${all}, of which ${formatCount(different)} ${differ}`;
    return countVerdicts(run) === 0 ? 'Ended before any table was compared' : `Ended after ${all}`;
  }
  if (different > 0) return `${formatCount(different)} of ${all} ${differ}`;
  if (equal === 0) return 'No table could be compared';
  if (skipped > 0) return `${formatCountOf(equal, 'table')} equal, ${formatCount(skipped)} skipped`;
  return equal === 1 ? 'The table is equal' : `All ${all} are equal`;
}
