import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { StreamClock } from './stream-clock';

function work(forMs: number) {
  for (const untilMs = performance.now() + forMs; performance.now() < untilMs;);
}

/** Other tests' timers may keep the event loop busy, so a sleep alone need not leave it idle. */
async function wait(forMs: number) {
  const untilMs = performance.nodeTiming.idleTime + forMs;
  while (performance.nodeTiming.idleTime < untilMs) await sleep(5);
}

test('counts its own work on a batch as decoding, and only the wait as writing', async () => {
  const clock = new StreamClock();
  clock.queueWrite(true);
  work(5);
  expect(clock.take()).toMatchObject({ writing: 0, source: 0 });
  await wait(5);
  expect(clock.take().writing).toBeGreaterThanOrEqual(4);
});

test('counts a write that reads large values as waiting for the source', async () => {
  const clock = new StreamClock();
  clock.setWriteAtSource(true);
  clock.queueWrite(true);
  await wait(5);
  const { writing, source } = clock.take();
  expect(writing).toBe(0);
  expect(source).toBeGreaterThanOrEqual(4);
});

test.each([
  [true, 'writing'],
  [false, 'decoding'],
] as const)('with a last write that held it up (%s), counts reading beside the next as %s', (isPaced, phase) => {
  const clock = new StreamClock();
  clock.queueWrite(isPaced);
  clock.read(true, performance.now());
  clock.take();
  work(5);
  const spent = clock.take();
  expect(Object.keys(spent).filter((name) => spent[name as keyof typeof spent] > 0)).toEqual([phase]);
});
