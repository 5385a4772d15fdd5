import { expect, test } from 'vitest';
import { verificationLabel } from '@/lib/model/verification/labels';
import { describeOutcome } from './outcome';

test.for([
  ['done', 0, 0, 9, 'Equal', 'All 9 tables are equal'],
  ['done', 1, 1, 4998, 'Different', '1 of 5,000 tables differs'],
  ['done', 0, 2, 7, 'Partly verified', '7 tables equal, 2 skipped'],
  ['done', 0, 2, 0, 'Skipped', 'No table could be compared'],
  ['cancelled', 0, 0, 3, 'Cancelled', 'Ended after 3 tables'],
  ['failed', 2, 0, 3, 'Failed', 'Ended after 5 tables, of which 2 differ'],
] as const)('%s with %i different, %i skipped, %i equal', ([state, different, skipped, equal, label, text]) => {
  const run = { state, counts: { different, skipped, equal } };
  expect([verificationLabel(run).label, describeOutcome(run)]).toEqual([label, text]);
});
