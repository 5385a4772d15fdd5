import { expect, test } from 'vitest';
import { derivePipelineError, derivePipelineState, deriveTableState } from './pipeline-state';

const NOW_MS = 1_000_000;
const ago = (seconds) => new Date(NOW_MS - seconds * 1000);
const WISH = { wanted: 'running', revision: 2, intent: 'start', requestedAt: ago(100) };
const OBSERVED = { revision: 2, hasProcess: true, state: 'running', failure: null, reportedAt: ago(1) };

test.each([
  ['running', {}, {}],
  ['running', {}, { reportedAt: ago(15) }],
  ['unknown', {}, { reportedAt: ago(16) }],
  ['starting', { revision: 3, requestedAt: ago(1) }, { state: 'stopped', hasProcess: false, reportedAt: ago(500) }],
  ['unknown', { revision: 3, requestedAt: ago(16) }, { state: 'stopped', hasProcess: false, reportedAt: ago(500) }],
  ['starting', { intent: 'restart' }, { state: 'starting' }],
  ['restarting', { revision: 3, intent: 'restart' }, {}],
  ['restarting', { revision: 3, intent: 'restart' }, { state: 'failed' }],
  ['failed', {}, { state: 'failed' }],
  ['failed', {}, { state: 'failed', hasProcess: false }],
  ['stopping', { wanted: 'stopped' }, {}],
  ['unknown', { wanted: 'stopped' }, { reportedAt: ago(16) }],
  ['stopped', { wanted: 'stopped' }, { hasProcess: false, reportedAt: ago(500) }],
])('a pipeline is %s with %j and %j', (state, wish, observed) => {
  expect(derivePipelineState({ ...WISH, ...wish }, { ...OBSERVED, ...observed }, NOW_MS)).toBe(state);
});

test('only a failure with no retry outlasts a stop, and a running pipeline shows none', () => {
  const [retried, permanent] = [{ nextRetryAt: 'soon' }, { nextRetryAt: null }];
  expect(derivePipelineError('failed', { failure: retried })).toBe(retried);
  expect(derivePipelineError('stopped', { failure: retried })).toBeNull();
  expect(derivePipelineError('stopped', { failure: permanent })).toBe(permanent);
  expect(derivePipelineError('running', { failure: retried })).toBeNull();
});

const TABLE = { reported: 'live', phase: 'streaming', isCurrent: true, restartPending: false, pauseWanted: false };

test.each([
  ...['queued', 'copying', 'copied', 'live', 'paused', 'error'].map((state) => [state, 'running', { reported: state }]),
  ...['starting', 'stopping', 'restarting'].map((pipeline) => ['not_available', pipeline, {}]),
  ['not_available', 'running', { isCurrent: false }],
  ['unknown', 'unknown', {}],
  ['restarting', 'restarting', { restartPending: true }],
  ['restarting', 'running', { restartPending: true, reported: 'error' }],
  ['copying', 'stopped', { reported: 'copying', isCurrent: false }],
  ['live', 'running', { pauseWanted: true }],
  ['paused', 'stopped', { pauseWanted: true }],
  ['paused', 'stopped', { pauseWanted: true, reported: 'error' }],
  ['error', 'stopped', { pauseWanted: true, reported: 'error', hasEndedIntake: true }],
  ['paused', 'restarting', { pauseWanted: true, restartPending: true }],
  ['live', 'stopped', { reported: 'paused' }],
  ['queued', 'stopped', { reported: 'paused', phase: 'backfilling' }],
])('a table is %s in a %s pipeline with %j', (state, pipeline, table) => {
  expect(deriveTableState(pipeline, { ...TABLE, ...table })).toBe(state);
});
