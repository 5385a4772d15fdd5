import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ALERT_CODES } from './codes';
import { ANNOUNCED_CODES } from './events';
import { covers, createSilenceSchema } from './silences';

test.each([
  [{}, 'table_failed', true],
  [{}, 'slot_at_risk', false],
  [{ pipelineId: 'p' }, 'table_failed', true],
  [{ pipelineId: 'q' }, 'table_failed', false],
  [{ pipelineId: 'p' }, 'wal_piling_up', false],
  [{ sourceId: 's' }, 'table_failed', true],
  [{ sourceId: 't' }, 'table_failed', false],
  [{ code: 'slot_at_risk' }, 'slot_at_risk', true],
  [{ code: 'slot_at_risk' }, 'slot_lost', false],
  [{ code: 'slot_at_risk', pipelineId: 'q' }, 'slot_at_risk', false],
])('a silence of %j covers %s of the pipeline p: %s', (scope, code, isCovered) => {
  const silence = { pipelineId: null, sourceId: null, code: null, ...scope };
  expect(covers(silence, { code, pipelineId: 'p', sourceId: 's' })).toBe(isCovered);
});

test('a replica for which commits wait is danger to the source', () => {
  const alert = { code: 'replica_lagging', pipelineId: null, sourceId: 's' };
  const isCovered = (code, severity) => covers({ pipelineId: null, sourceId: 's', code }, { ...alert, severity });
  expect([isCovered(null, 'warning'), isCovered(null, 'critical')]).toEqual([true, false]);
  expect(isCovered('replica_lagging', 'critical')).toBe(true);
});

test('every finding in the runbook that alerts, and every event, can be named in a silence', () => {
  const rows = readFileSync('docs/runbook.md', 'utf8').matchAll(/^\| \[`(\w+)`\].*\|.*(?:warning|critical).*\|$/gim);
  expect(Object.keys(ALERT_CODES).sort()).toEqual([...[...rows].map(([, code]) => code), ...ANNOUNCED_CODES].sort());
});

test.each([
  ['code', 'slot_at_rsik'],
  ['pipelineId', ''],
  ['minutes', 0],
  ['minutes', 10_081],
  ['reason', ' \n'],
  ['startsAt', '2026-03-14 03:10'],
])('%s cannot be %j', (field, value) => {
  const { error } = createSilenceSchema.safeParse({ minutes: 5, reason: 'Work', [field]: value });
  expect(error?.issues.map(({ path }) => path)).toEqual([[field]]);
});
