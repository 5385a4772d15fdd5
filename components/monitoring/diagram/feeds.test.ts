import { expect, test } from 'vitest';
import { chooseFeeds } from './feeds';

test('of fifty pipelines those in trouble are shown, and leave room for a replica and a slot', () => {
  const pipelines = Array.from({ length: 50 }, (_, name) => ({
    name,
    kind: 'pipeline',
    tone: { 30: 'warning', 41: 'danger' }[name] ?? 'ok',
  }));
  const feeds = [
    ...pipelines,
    { name: 'standby', kind: 'replica', tone: 'ok' },
    { name: 'debezium', kind: 'slot', tone: 'neutral' },
  ];
  expect(chooseFeeds(feeds, 6).map(({ name }) => name)).toEqual([0, 1, 30, 41, 'standby', 'debezium']);
  expect(chooseFeeds(feeds, 1).map(({ name }) => name)).toEqual([41]);
});
