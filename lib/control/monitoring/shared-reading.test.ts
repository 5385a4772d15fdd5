import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { SharedReading, UNANSWERED } from './shared-reading';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Its readings count up. One that would take over 3 s times out. */
function newSource(answersInMs = 5) {
  const source = { answersInMs, readings: 0 };
  const shared = new SharedReading(() => {
    const [reading, tookMs] = [++source.readings, source.answersInMs];
    return new Promise((resolve, reject) =>
      tookMs > 3000 ? setTimeout(reject, 3000, new Error('Connection timeout.')) : setTimeout(resolve, tookMs, reading),
    );
  }, 1000);
  return { source, shared };
}

async function timed(ask) {
  const startedAtMs = performance.now();
  let answer;
  void ask().then((outcome) => (answer = { ...outcome, waitedMs: performance.now() - startedAtMs }));
  await vi.advanceTimersByTimeAsync(0);
  while (!answer) await vi.advanceTimersByTimeAsync(1);
  return answer;
}

test('fifty viewers cost the readings of one, and none are taken once they have left', async () => {
  const counts = [];
  for (const viewers of [1, 50]) {
    const { source, shared } = newSource();
    for (let turn = 0; turn < 10 * viewers; turn++) {
      void shared.watch().getWithoutWaiting();
      await vi.advanceTimersByTimeAsync(2000 / viewers);
    }
    counts.push(source.readings);
    await vi.advanceTimersByTimeAsync(3_600_000);
    expect(source.readings - counts.at(-1)).toBeLessThan(10);
  }
  expect(counts).toEqual([20, 20]);
});

test('a check that does not watch costs one reading', async () => {
  const { source, shared } = newSource();
  await timed(() => shared.get());
  await vi.advanceTimersByTimeAsync(60_000);
  expect(source.readings).toBe(1);
});

test('a watched source that falls silent keeps no list waiting, and its last reading is soon withdrawn', async () => {
  const { source, shared } = newSource();
  await timed(() => shared.watch().getWithoutWaiting());
  source.answersInMs = Infinity;
  const seen = [];
  for (let second = 1; second <= 6; second++) {
    await vi.advanceTimersByTimeAsync(999);
    const { reading, error, waitedMs } = await timed(() => shared.watch().getWithoutWaiting());
    expect(waitedMs).toBeLessThanOrEqual(1);
    seen.push(reading ?? error?.code ?? 'unanswered');
  }
  expect(seen).toEqual([1, 1, 'unanswered', 'unanswered', 'source_unreachable', 'source_unreachable']);
});

test('after a pause a list waits as long as that source usually needs, and never gets the old reading', async () => {
  const { source, shared } = newSource(400);
  await timed(() => shared.getWithoutWaiting());
  await vi.advanceTimersByTimeAsync(60_000);
  source.answersInMs = 900;
  expect(await timed(() => shared.getWithoutWaiting())).toMatchObject({ reading: 2, waitedMs: 900 });

  const quick = newSource();
  await timed(() => quick.shared.getWithoutWaiting());
  await vi.advanceTimersByTimeAsync(60_000);
  quick.source.answersInMs = Infinity;
  expect(await timed(() => quick.shared.getWithoutWaiting())).toEqual({ ...UNANSWERED, waitedMs: 250 });
  expect(await timed(() => quick.shared.get())).toMatchObject({ error: { code: 'source_unreachable' } });
});

test.each([2000, 20_000])(
  'a source that is slow but well is known to a list that asks every %i ms',
  async (everyMs) => {
    const { shared } = newSource(2500);
    await timed(() => shared.watch().get());
    for (let turn = 0; turn < 10; turn++) {
      await vi.advanceTimersByTimeAsync(everyMs);
      expect((await timed(() => shared.watch().getWithoutWaiting())).reading).toBeGreaterThan(0);
    }
  },
);

test('an old failure is not given for a source that has recovered', async () => {
  const { source, shared } = newSource(Infinity);
  await timed(() => shared.get());
  source.answersInMs = 400;
  await vi.advanceTimersByTimeAsync(30_000);
  expect(await timed(() => shared.get())).toMatchObject({ reading: 2 });
});

test('a decision never rests on a reading that began before it', async () => {
  const { shared } = newSource();
  void shared.get();
  expect(await timed(() => shared.getNew())).toMatchObject({ reading: 2 });
});
