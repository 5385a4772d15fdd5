import { expect, test } from 'vitest';
import { afterClearCheck, afterSighting } from '../alerts/tracking';
import { durationOf } from './describe';
import { begin, follow } from './follow';
import { incidentMarkdown } from './markdown';

const identity = { code: 'table_failed', sourceId: 's', pipelineId: 'p', slot: null };

/** Plays checks 5 s apart, from the third sighting on. A number is that many seconds with no check. */
function play(...steps) {
  let [atMs, alert] = [10_000, undefined];
  const sight = (title, severity = 'warning') =>
    afterSighting(alert, { identity, subject: { title, severity, message: title } }, new Date(atMs).toISOString());
  for (let count = 0; count < 3; count++) alert = sight('1 table failed');
  let [course, moments] = begin(alert, new Date(0), { measured: {}, now: new Date(atMs) });
  for (const step of steps.flat()) {
    atMs += typeof step === 'number' ? step * 1000 : 5000;
    if (typeof step === 'number') continue;
    const before = alert;
    if (step.title) alert = sight(step.title, step.severity);
    else alert = step.absence ? { ...alert, ...step } : afterClearCheck(alert, step.ending);
    const measured = step.lagMs ? { lagMs: { value: step.lagMs, atMs, slot: null } } : {};
    const [next, added] = follow(course, { before, alert, measured, now: new Date(atMs) });
    [course, moments] = [next, [...moments, ...added]];
  }
  return { ...course, told: moments.map(({ message }) => message.replace(/\s/g, ' ')) };
}
const clear = (times, ending = 'recovered') => Array.from({ length: times }, () => ({ ending }));

test('it ends at the first clear check of the run that lasted, and a return before then is the same incident', () => {
  expect(play(clear(5))).toMatchObject({ state: 'clearing' });
  expect(play(clear(5), { title: '1 table failed' }, clear(6))).toMatchObject({
    state: 'ended',
    ending: 'recovered',
    endedAt: new Date(45_000),
    told: ['1 table failed', 'Came back after 25 s: 1 table failed'],
  });
  expect(play(clear(2, 'stopped'), clear(6))).toMatchObject({ ending: 'recovered', endedAt: new Date(25_000) });
  expect(play(clear(2), clear(6, 'stopped'))).toMatchObject({ ending: 'recovered', endedAt: new Date(15_000) });
});

test('it keeps its worst wording and its highest figure, which a later and milder check does not replace', () => {
  const steps = [
    { title: '1,200 tables failed', lagMs: 5 },
    { title: '2 tables failed', lagMs: 9 },
  ];
  expect(play(steps, clear(1), { ending: 'recovered', lagMs: 99 })).toMatchObject({
    title: '1,200 tables failed',
    peaks: { lagMs: { value: 9, atMs: 20_000 } },
  });
  expect(play({ title: 'Bad', severity: 'critical' }, steps)).toMatchObject({ title: 'Bad', severity: 'critical' });
});

test('an end that nobody watched is no recovery', () => {
  const unwatched = play(3600, { absence: 'unconfirmed' }, clear(6));
  expect(unwatched).toMatchObject({ state: 'ended', ending: 'unobserved' });
  expect(unwatched.told[1]).toMatch(/no checks for 1 h/);
  expect(play(3600, { title: '1 table failed' }, clear(6)).ending).toBe('recovered');
  expect(play(clear(1), 3600, clear(5)).ending).toBe('recovered');
  expect(play(3600, clear(6, 'deleted')).ending).toBe('deleted');
  const times = { beganAt: '2026-01-01T00:00:00Z', lastSeenAt: '2026-01-01T00:00:40Z' };
  expect(durationOf({ ...times, endedAt: '2026-01-01T09:00:00Z' })).toMatchObject({
    text: expect.stringMatching(/^40/),
    isAtLeast: true,
  });
});

test("in Markdown, users' text makes no link, tag, mention, row or block", () => {
  const name = '![x](https://a.example) <b> @all | _it_\n# `order_items`';
  const at = '2026-01-01T03:10:00.500Z';
  const markdown = incidentMarkdown({
    ...{ title: name, message: name, pipeline: name, nextStep: 'Run this.\n\nselect "```";', url: 'http://t/i/1' },
    ...{ state: 'ongoing', severity: 'warning', beganAt: at, lastSeenAt: at, endedAt: null, peaks: {} },
    timeline: [{ at, kind: 'activity', by: { kind: 'token', id: 'a1', name }, message: 'Stopped the pipeline.' }],
  });
  const safe = '!\\[x\\](https:\u2060//a.example) \\<b\\> @\u2060all \\| \\_it\\_ \\# \\`order_items\\`';
  expect(markdown.split(safe)).toHaveLength(5);
  expect(markdown).toContain(`\n| 2026-01-01 03:10:00 UTC | ${safe} (token a1) | Stopped the pipeline. |\n`);
  expect(markdown).toContain('\n````sql\nselect "```";\n````\n');
});
