// Which tests of the suite an ordinary run leaves out for a destination. A thorough run has them all.
import { test } from 'vitest';
import { isThorough } from '../thorough';
import type { TargetKind } from './target';

/** For a decision of the engine's, which asks nothing of a destination that other tests of the suite do not. */
export function testOfEngine({ isUsedByEngineTests }: TargetKind) {
  return test.runIf(isThorough || isUsedByEngineTests);
}

/** For what the engine's own tests do as well, with their destination. */
export function testLikeEngines({ isUsedByEngineTests }: TargetKind) {
  return test.runIf(isThorough || !isUsedByEngineTests);
}
