import { expect, test } from 'vitest';
import { assessCommits, isWaitedFor } from './commits';

const sender = (applicationName, syncState, more) => ({ applicationName, syncState, flushPosition: null, ...more });
const gone = (name) => ({ name, connected: false });
const STUCK = sender('mirror', 'sync', { isLogical: true, flushPosition: 1, flushLagMs: 30_000 });

function readingOf(names, { commit = 'on', ...more } = {}) {
  const settings = [
    { name: 'synchronous_standby_names', value: names },
    { name: 'synchronous_commit', value: commit },
  ];
  return { settings, senders: [], waitingCommits: 0, recovery: null, position: 100, ...more };
}

test.each([
  ['no setting', '', {}, null],
  ['a standby that was never seen', 'east', {}, 'needs 1 synchronous standby and has none'],
  ['its standby', 'east', { senders: [sender('east', 'sync')] }, null],
  ['half a quorum', 'ANY 2 (a, b, c)', { senders: [sender('a', 'quorum')] }, 'needs 2 synchronous standbys and has 1'],
  ['a listed name, without pg_monitor', 'first 1 (x, "East, ""1""")', { senders: [sender('east, "1"', null)] }, null],
  ['another name, without pg_monitor', 'east', { senders: [sender('west', null)] }, 'has none'],
  ['any name, without pg_monitor', '*', { senders: [sender('west', null)] }, null],
  ['commits that do not wait', 'east', { commit: 'local' }, null],
  ['a session that waits all the same', 'east', { commit: 'local', waitingCommits: 1 }, '1 commit is waiting'],
  ["a standby's copy of the setting", 'east', { recovery: {} }, null],
  ['a stuck logical consumer', '*', { senders: [STUCK], waitingCommits: 2 }, 'mirror counts as a synchronous standby'],
  ['a stuck logical consumer and no commit', '*', { senders: [STUCK] }, null],
])('with %s', (_, names, more, expected) => {
  const { message = null } = assessCommits(readingOf(names, more), [], null).verdicts[0] ?? {};
  expect(message).toEqual(expected && expect.stringContaining(expected));
});

test('a standby that has gone is blamed only if the setting names it, and then alone, although the commits still hang', () => {
  const reading = readingOf('east');
  expect(['East', 'west'].map((name) => isWaitedFor(gone(name), reading))).toEqual([true, false]);
  expect(assessCommits(reading, [gone('east')], null)).toEqual({ verdicts: [], openCodes: ['commits_waiting'] });
  expect(assessCommits(reading, [gone('west')], null).verdicts).toMatchObject([{ severity: 'critical' }]);
});
