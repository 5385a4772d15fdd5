import { expect, test } from 'vitest';
import { silencesAt, unroutedAt } from './coverage';

const PIPELINE = { pipelineId: 'p', sourceId: 's' };
const SOURCE = { pipelineId: null, sourceId: 's' };
const ALERT = { ...PIPELINE, code: 'table_failed', severity: 'warning' };

test('a page shows the silences that concern it', () => {
  const silences = Object.entries({
    all: {},
    own: PIPELINE,
    planned: { ...PIPELINE, isActive: false },
    sibling: { pipelineId: 'q', sourceId: 's' },
    elsewhere: { sourceId: 't' },
    replicas: { sourceId: 's', code: 'replica_lagging' },
  }).map(([id, scope]) => ({ id, pipelineId: null, sourceId: null, code: null, isActive: true, ...scope }));
  const shown = (place) => silencesAt(place, silences).map(({ id }) => id);
  expect(shown(PIPELINE)).toEqual(['all', 'own', 'planned']);
  expect(shown(SOURCE)).toEqual(['all', 'own', 'planned', 'sibling', 'replicas']);
  expect(shown(ALERT)).toEqual(['all', 'own']);
  expect(shown({ ...ALERT, code: 'slot_at_risk' })).toEqual([]);
});

test.each([
  [PIPELINE, { severities: ['critical'] }, null],
  [ALERT, { severities: ['critical'] }, 'alerts'],
  [PIPELINE, { severities: ['warning'] }, 'critical alerts'],
  [PIPELINE, { pipelineIds: ['q'], sourceIds: ['s'] }, 'alerts'],
  [SOURCE, { pipelineIds: ['q'], sourceIds: ['s'] }, null],
])('of %j, a channel with %j misses: %s', (place, routing, missed) => {
  const channel = { severities: ['warning', 'critical'], pipelineIds: null, sourceIds: [], ...routing };
  expect(unroutedAt(place, [channel])).toBe(missed);
});
