import { describe } from 'vitest';
import { testLongCopies } from './long-copies';
import { testRecovery } from './recovery';
import { testRepairs } from './repairs';
import { testRows } from './rows';
import { testRules } from './rules';
import { testSchemaChanges } from './schema-changes';
import type { TargetKind } from './target';
import { testValues } from './values';

/** What every destination has to do, on the real engine and a real source. */
export function describeConformance(name: string, kind: TargetKind): void {
  const { slowness = 1 } = kind;
  describe(`${name} conforms`, { concurrent: slowness === 1, timeout: 400_000 * slowness }, () => {
    testValues(kind);
    testRows(kind);
    testSchemaChanges(kind);
    testRecovery(kind);
    testLongCopies(kind);
    testRepairs(kind);
    testRules(kind);
  });
}
