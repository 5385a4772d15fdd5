import { expect, it } from 'vitest';
import type { Failure } from '@/lib/model/failure';
import type { Finding } from '@/lib/model/pipelines/api';
import { findingOfError } from './finding-notice';

it.each([
  ['slot_lost', ['source_unreachable', 'slot_lost'], 'slot_lost'],
  ['source_unreachable', ['source_unreachable'], 'source_unreachable'],
  ['destination_unreachable', ['source_unreachable', 'pipeline_failed'], 'pipeline_failed'],
  ['destination_unreachable', ['slot_lost'], undefined],
])('pairs the error %s, among %j, with %s', (code, codes, paired) => {
  const findings = codes.map((found) => ({ code: found }) as Finding);
  expect(findingOfError({ error: { code } as Failure, findings })?.code).toBe(paired);
});
