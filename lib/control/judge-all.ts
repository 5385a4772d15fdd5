import type { Finding } from '@/lib/model/api/pipeline';
import { findingKey, type FindingIdentity } from '@/lib/model/finding-identity';
import type { Store } from '@/lib/store/store';
import { readAttention } from './read-attention';

export interface Judgement {
  /** Worst first, no two with the same `findingKey`. */
  findings: Finding[];
  /** Whether an earlier finding is known to be over. False also while its subject cannot be judged. */
  isResolved(earlier: FindingIdentity): boolean;
}

export async function judgeAll(store: Store): Promise<Judgement> {
  const { findings } = await readAttention(store);
  const keys = new Set(findings.map(findingKey));
  const unread = new Set(findings.filter(({ code }) => code === 'source_unreachable').map(({ sourceId }) => sourceId));
  return { findings, isResolved: (earlier) => !keys.has(findingKey(earlier)) && !unread.has(earlier.sourceId) };
}
