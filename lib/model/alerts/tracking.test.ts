import fc from 'fast-check';
import { expect, test } from 'vitest';
import { afterClearCheck, afterSighting, isForgotten, markSuperseded, tell } from './tracking';

/** One letter a check: w and c see a warning or a critical finding, a dot sees none, ? cannot tell. Capitals are muted, or silenced. */
function play(checks: string, isSilence = false) {
  const heard: string[] = [];
  let alert;
  for (const check of checks) {
    const severity = { w: 'warning', c: 'critical' }[check.toLowerCase()];
    if (severity) alert = afterSighting(alert, { identity: {}, subject: { severity } }, 'now');
    else if (alert && check !== '?') alert = afterClearCheck(alert);
    if (!alert) continue;
    const isHeld = /[WCX]/.test(check);
    const telling = isHeld && !isSilence ? { alert, messages: [] } : tell(alert, [{ id: 'hook' }], () => !isHeld);
    heard.push(...telling.messages.map(({ change, subject }) => `${change} ${subject.severity}`));
    alert = isForgotten(telling.alert) ? undefined : telling.alert;
  }
  return heard;
}

test.each([
  ['a blip', 'cc......cc......', []],
  ['a finding that comes and goes', 'w.w.w.w.w', ['fired warning']],
  [
    'one that worsens and eases by turns',
    'wwwcwcwcw......',
    ['fired warning', 'worsened critical', 'resolved critical'],
  ],
  ['a short calm', 'www.....www.....', ['fired warning']],
  ['a source that cannot be read', `ccc${'?'.repeat(1000)}`, ['fired critical']],
  ['one wholly inside a mute', 'CCCXXXXXX..', []],
  ['one that outlasts a mute', 'WWWCCc', ['fired critical']],
  ['one that ends during a mute', `www${'X'.repeat(1000)}.`, ['fired warning', 'resolved warning']],
])('%s', (_name, checks, heard) => expect(play(checks)).toEqual(heard));

test.each([
  ['one wholly inside it', 'CCCXXXXXX..', []],
  ['one that outlasts it', 'WWWCCc', ['fired critical']],
  ['one that worsens during it', 'wwwCCCc', ['fired warning', 'worsened critical']],
  ['one that ends during it', 'wwwCCCXXXXXX', ['fired warning', 'resolved warning']],
])('under a silence, %s', (_name, checks, heard) => expect(play(checks, true)).toEqual(heard));

test('a finding that returns every other minute settles as firing, and resolves once it stays away', () => {
  const flapping = ('w'.repeat(12) + '.'.repeat(12)).repeat(100);
  expect(play(flapping)).toHaveLength(5);
  expect(play(flapping + '.'.repeat(24)).at(-1)).toBe('resolved warning');
});

test('whatever happens, a channel hears fired, at most one worsened, then resolved', () => {
  const runs = fc.array(fc.tuple(fc.constantFrom(...'wc.?WCX'), fc.integer({ min: 1, max: 14 })), { size: 'medium' });
  fc.assert(
    fc.property(runs, fc.boolean(), (parts, isSilence) => {
      const heard = play(parts.map(([check, times]) => check.repeat(times)).join('') + '.'.repeat(200), isSilence);
      expect(heard.map((one) => one[0]).join('')).toMatch(/^(fw?r)*$/);
    }),
    { seed: 1 },
  );
});

test('checks made while the pipeline was stopped do not count towards its recovery', () => {
  const firing = { firedAt: 'then', clearChecks: 5, timesResolved: 0, ending: 'stopped' };
  expect(afterClearCheck(firing, 'stopped').firedAt).toBeNull();
  expect(afterClearCheck(firing, 'recovered')).toMatchObject({ firedAt: 'then', clearChecks: 1 });
});

test.each([
  [{ code: 'slot_at_risk', slot: 'a' }, { code: 'slot_lost', slot: 'a' }, 'superseded'],
  [{ code: 'slot_at_risk', slot: 'a' }, { code: 'slot_lost', slot: 'b' }, 'unconfirmed'],
  [{ code: 'slot_at_risk', pipelineId: 'p' }, { code: 'source_unreachable' }, 'unconfirmed'],
  [{ code: 'slot_at_risk', pipelineId: 'p' }, { code: 'slot_lost', pipelineId: 'p' }, 'superseded'],
  [{ code: 'slot_at_risk', pipelineId: 'p' }, { code: 'table_failed', pipelineId: 'p' }, 'unconfirmed'],
  [{ code: 'pipeline_failed', pipelineId: 'p' }, { code: 'source_unreachable' }, 'superseded'],
])('%j, unseen beside %j, is %s', (earlier, later, absence) => {
  const alert = (own) => ({ firedAt: 'then', clearChecks: 0, identity: { pipelineId: null, slot: null, ...own } });
  expect(markSuperseded([{ ...alert(earlier), absence: 'unconfirmed' }, alert(later)])[0].absence).toBe(absence);
});
