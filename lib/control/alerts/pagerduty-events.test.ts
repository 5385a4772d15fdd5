import { expect, test } from 'vitest';
import { pagerDutyEvents } from './pagerduty-events';

const FIELDS = { routingKey: 'k'.repeat(32), endpoint: 'https://pager.test/v2/enqueue' };
const eventsOf = (alert) =>
  pagerDutyEvents(FIELDS, { key: 'key', title: 'Title', message: '', pipeline: null, source: null, ...alert });

test("keeps within PagerDuty's limits, with a key that stays the same and differs from another's", () => {
  const long = { key: '🚰'.repeat(70), title: `a${'🚰'.repeat(1000)}`, message: '\0'.repeat(600_000) };
  const [fired, resolved, other] = [
    { change: 'fired' },
    { change: 'resolved' },
    { change: 'fired', key: `${long.key}2` },
  ].map((alert) => eventsOf({ ...long, ...alert })[0].event);
  expect(fired.payload.summary).toBe(`a${'🚰'.repeat(255)}`);
  expect(Buffer.byteLength(JSON.stringify(fired))).toBeLessThan(512_000);
  expect(Buffer.byteLength(fired.dedup_key)).toBeLessThanOrEqual(255);
  expect([resolved, other].map(({ dedup_key }) => dedup_key === fired.dedup_key)).toEqual([true, false]);
});

test('an event, which never resolves, opens no incident', () => {
  const [{ url, event }, ...others] = eventsOf({ change: 'event' });
  expect([url, Object.keys(event), others]).toEqual([
    'https://pager.test/v2/change/enqueue',
    ['routing_key', 'payload', 'links'],
    [],
  ]);
});
