import { expect, it } from 'vitest';
import type { Failure } from '@/lib/model/failure';
import { PIPELINE_STATES } from '@/lib/model/states';
import { fittingCommand, whyUnavailable } from './commands';

it.each(PIPELINE_STATES.filter((state) => state !== 'stopping'))('offers a usable command while %s', (state) => {
  expect(whyUnavailable(fittingCommand({ state, error: null, findings: [] }), state)).toBeNull();
});

it('suggests restarting a failed pipeline, unless its slot is lost', () => {
  const failed = (code: string) => fittingCommand({ state: 'failed', error: { code } as Failure, findings: [] });
  expect(failed('connection_refused')).toBe('restart');
  expect(failed('slot_lost')).toBe('stop');
});

it('lets a pipeline be stopped in every state in which it is meant to run', () => {
  expect(PIPELINE_STATES.filter((state) => whyUnavailable('stop', state))).toEqual(['stopped', 'stopping']);
});
