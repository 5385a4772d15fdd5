import { audited } from '@/lib/control/audit/record-change';
import type { Actor } from '@/lib/model/access/actor';
import type { Store } from '@/lib/store/store';

export const TESTER: Actor = { kind: 'token', id: '0123456789abcdef', name: 'tester' };

/** Runs use cases as a route would for that token. Without this, it is Tailrace that acts. */
export function asTester<Result>(store: Store, work: () => Promise<Result>): Promise<Result> {
  return audited(store, { actor: TESTER, action: 'installation.test' }, work);
}
