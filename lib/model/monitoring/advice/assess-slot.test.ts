import { describe, expect, test } from 'vitest';
import { DEFAULT_THRESHOLDS } from '@/lib/model/alerts/thresholds';
import { MB, recordSlot } from '@/lib/testing/recorded-slot';
import { assessSlot } from './assess-slot';

const HEALTHY = { seconds: 300, writes: 1, reads: 4 };
const WRITER = { pid: 4242, xid: '77', ageMs: 900_000, isIdle: true };
const assess = (facts, limits = {}) => assessSlot(facts, { ...DEFAULT_THRESHOLDS, ...limits });
const told = (facts) => assess(facts).verdicts.map(({ severity, code }) => `${severity} ${code}`);
const last = (...args) => recordSlot(...args).at(-1);
const verdict = (...args) => assess(last(...args)).verdicts[0];

describe('there is no finding, at any sample, for', () => {
  const copies = (count, ...stretches) => Array.from({ length: count }, () => stretches).flat();
  test.each([
    ['an idle source', [{ seconds: 700, writes: 0, reads: 4 }], 'main', 1024],
    [
      'a stopped pipeline on an idle source',
      [HEALTHY, { seconds: 400, writes: 0, reads: 4 }, { seconds: 700, writes: 0.00001 }],
      'main',
      1024,
    ],
    ['a busy source with a limit of minutes', [{ seconds: 900, writes: 5, reads: 20 }], 'main', 1024],
    ['a short burst that drains', [HEALTHY, { seconds: 30, writes: 12, reads: 4 }, HEALTHY], 'main', 2048],
    [
      'a burst after hours of quiet',
      [
        { seconds: 900, writes: 0, reads: 4 },
        { seconds: 20, writes: 12, reads: 4 },
        { ...HEALTHY, writes: 0 },
      ],
      'main',
      1024,
    ],
    ['a restart', [HEALTHY, { seconds: 10, writes: 1 }, HEALTHY], 'main', 1024],
    [
      'a consumer that confirms once a minute',
      [{ ...HEALTHY, seconds: 900, confirmsEverySeconds: 60 }],
      'foreign',
      4096,
    ],
    [
      'a consumer that connects to sync',
      copies(10, { seconds: 55, writes: 0.2 }, { seconds: 5, writes: 0.2, reads: 99 }),
      'foreign',
      512,
    ],
    ['a quiet consumer on a quiet source', [{ seconds: 900, writes: 0.0001, reads: 0 }], 'foreign', undefined],
    ['a long copy', [{ seconds: 600, writes: 1 }], 'table_sync', undefined],
    [
      'an old transaction that holds nothing much',
      [{ ...HEALTHY, writes: 0.01, source: { oldestWriter: WRITER } }],
      'main',
      undefined,
    ],
  ])('%s', (_, stretches, use, limitMb) => {
    expect(recordSlot(stretches, use, limitMb).flatMap(told)).toEqual([]);
  });
});

describe('slot_at_risk', () => {
  const stopped = (seconds) => [HEALTHY, { seconds, writes: 1 }];
  const using = (percent) => last([{ seconds: 5, writes: percent / 5 }], 'main', 100);

  test('begins at 75% used, and is critical at 90%', () => {
    expect([74, 75, 90, 101].map((percent) => told(using(percent)))).toEqual([
      [],
      ['warning slot_at_risk'],
      ['critical slot_at_risk'],
      ['critical slot_at_risk'],
    ]);
    expect(assess(using(60), { retentionWarningPercent: 50 }).verdicts).toHaveLength(1);
  });

  test('is not over until well below that', () => {
    const held = (percent) =>
      last(
        [
          { seconds: 5, writes: percent / 5 },
          { seconds: 300, writes: 0 },
        ],
        'main',
        100,
      );
    expect(assess(held(72))).toMatchObject({ verdicts: [], openCodes: expect.arrayContaining(['slot_at_risk']) });
    expect(assess(held(60)).openCodes).not.toContain('slot_at_risk');
  });

  test('says when, in place of the growing lag', () => {
    expect(assess(last(stopped(300), 'main', 2715)).verdicts).toMatchObject([
      { severity: 'warning', message: expect.stringContaining('lost in about 40 min') },
    ]);
    expect(told(last(stopped(300), 'main', 800))).toEqual(['critical slot_at_risk']);
  });

  test.each([
    ['a stopped pipeline', 'main', { writes: 1 }, 1000],
    ['a consumer that has died', 'foreign', { writes: 1 }, 400],
    ['a slow destination', 'main', { writes: 3, reads: 2 }, 1500],
  ])('halfway, forecasts %s to within a tenth', (_, use, trouble, limitMb) => {
    const samples = recordSlot([HEALTHY, { seconds: 1600, ...trouble }], use, limitMb).filter(
      ({ nowMs }) => nowMs > 300_000,
    );
    const lost = samples.findIndex(({ slot }) => slot.status === 'unreserved');
    const halfway = samples[Math.floor(lost / 2)];
    expect(Math.abs(halfway.slot.lostInMs / (samples[lost].nowMs - halfway.nowMs) - 1)).toBeLessThan(0.1);
  });

  const QUIET = { seconds: 200, writes: 0.15 };
  const STEP = { seconds: 900, writes: 1 };
  const bursts = (everySeconds) =>
    Array.from({ length: 40 }, () => [
      { seconds: 5, writes: everySeconds / 5 },
      { seconds: everySeconds - 5, writes: 0 },
    ]).flat();
  test.each([
    ['a step after a quiet spell', 'main', [QUIET, STEP], 10],
    ['a step after silence', 'foreign', [{ ...QUIET, writes: 0 }, STEP], 10],
    ['a step under a consumer that is stuck', 'foreign', [QUIET, STEP].map((one) => ({ ...one, reads: 0 })), 10],
    ['a burst every minute', 'main', [QUIET, ...bursts(60)], 65],
    ['a burst every three minutes', 'main', [QUIET, ...bursts(180)], 185],
  ])('is not late after %s', (_, use, stretches, afterSeconds) => {
    const samples = recordSlot([HEALTHY, ...stretches], use, 800);
    const lostAtMs = samples.find(({ slot }) => slot.status === 'unreserved').nowMs;
    const lateBy = samples
      .filter(({ nowMs }) => nowMs >= (500 + afterSeconds) * 1000 && nowMs < lostAtMs)
      .map(({ slot, nowMs }) => nowMs + (slot.lostInMs ?? Infinity) - lostAtMs);
    expect(lateBy.length).toBeGreaterThan(100);
    expect(Math.max(...lateBy)).toBeLessThanOrEqual(5000);
  });

  test('forgets one burst after five minutes', () => {
    const { slot } = last([...stopped(200), { seconds: 10, writes: 100 }, { seconds: 305, writes: 1 }], 'main', 9000);
    expect(slot.lostInMs / 1000).toBeCloseTo(slot.walRetentionRemainingBytes / MB, -1);
  });

  test('names the transaction behind it', () => {
    expect(assess(last([{ ...HEALTHY, source: { oldestWriter: WRITER } }], 'main', 500)).verdicts).toMatchObject([
      { code: 'slot_at_risk', nextStep: expect.stringContaining('pg_terminate_backend(4242)') },
    ]);
  });
});

test.each([
  ['wal_removed', 'removed WAL', 'max_slot_wal_keep_size'],
  ['idle_timeout', 'unused', 'idle_replication_slot_timeout'],
  ['rows_removed', 'catalog rows', 'hot_standby_feedback'],
  ['wal_level_insufficient', 'wal_level', 'wal_level'],
  ['conflicting', 'recovery', 'hot_standby_feedback'],
  ['constructor', 'the reason constructor', 'Drop the slot'],
])('slot_lost gives the cause and the cure for %s', (invalidation, cause, cure) => {
  const { message, nextStep } = verdict(
    [{ seconds: 5, writes: 0, slot: { walStatus: 'lost', invalidation } }],
    'foreign',
  );
  expect([message, nextStep]).toEqual([expect.stringContaining(cause), expect.stringContaining(cure)]);
  expect(message.includes('removed WAL')).toBe(invalidation === 'wal_removed');
});

describe('lag_growing', () => {
  test.each([
    ['the pipeline is not keeping up', { writes: 1, reads: 0.3 }],
    ['a write burst', { writes: 12, reads: 4 }],
    ['the pipeline is disconnected', { writes: 1 }],
    ['the pipeline has stopped answering', { writes: 1, reads: 0, slot: { replyAgeMs: 90_000 } }],
  ])('blames %s', (cause, trouble) => {
    expect(verdict([HEALTHY, { seconds: 240, ...trouble }])).toMatchObject({
      code: 'lag_growing',
      title: `Lag is growing: ${cause}`,
    });
  });

  test('blames the time away for the lag of a pipeline that is just back', () => {
    const back = verdict([HEALTHY, { seconds: 240, writes: 1 }, { seconds: 5, writes: 1, reads: 0.3 }]);
    expect(back.title).toBe('Lag is growing: the pipeline was disconnected');
  });

  test('blames a stop, or a large transaction', () => {
    const stopped = { ...last([HEALTHY, { seconds: 240, writes: 1 }]), isStopped: true };
    expect(assess(stopped).verdicts).toMatchObject([{ nextStep: 'Start the pipeline.' }]);
    const slow = (seconds, spillBytes) => ({ seconds, writes: 1, reads: 0.3, slot: { spillBytes } });
    expect(verdict([HEALTHY, slow(200, 0), slow(40, MB)]).title).toContain('a large transaction');
  });

  test('gives way to the time to catch up, and is over only then', () => {
    const samples = recordSlot([HEALTHY, { seconds: 600, writes: 1 }, { ...HEALTHY, confirmsEverySeconds: 10 }]);
    const draining = samples.find(({ nowMs }) => nowMs === 960_000);
    expect(assess(draining)).toMatchObject({ verdicts: [], openCodes: expect.arrayContaining(['lag_growing']) });
    expect(Math.abs(draining.slot.caughtUpInMs / 140_000 - 1)).toBeLessThan(0.1);
    expect(assess(samples.at(-1))).toEqual({ verdicts: [], openCodes: [] });
  });

  test('holds steady for a slow consumer that confirms in steps', () => {
    const samples = recordSlot([HEALTHY, { seconds: 900, writes: 1, reads: 0.5, confirmsEverySeconds: 30 }], 'foreign');
    expect(new Set(samples.slice(-200).map((facts) => `${told(facts)} ${facts.slot.caughtUpInMs}`))).toEqual(
      new Set(['warning lag_growing null']),
    );
  });

  test('is only a note for a consumer that may be between two syncs', () => {
    expect(told(last([{ seconds: 900, writes: 0.01 }], 'foreign'))).toEqual(['info lag_growing']);
  });
});

test('stalled, and not also growing', () => {
  const samples = recordSlot([HEALTHY, { seconds: 180, writes: 1, reads: 0 }], 'foreign');
  expect([...new Set(samples.flatMap(told))]).toEqual(['warning stalled']);
  expect(assess(samples.at(-1)).verdicts[0].message).toContain('confirmed nothing for about 3 min');
});

test('wal_piling_up stays while the pile does', () => {
  const away = (...stretches) => told(last(stretches, 'foreign'));
  expect(away({ seconds: 200, writes: 1 })).toEqual(['info wal_piling_up']);
  expect(away({ seconds: 200, writes: 6 })).toEqual(['warning wal_piling_up']);
  expect(away({ seconds: 200, writes: 6 }, { seconds: 400, writes: 0 })).toEqual(['warning wal_piling_up']);
  expect(away({ seconds: 200, writes: 1 }, { seconds: 400, writes: 0 })).toEqual([]);
});

test('held_by_transaction gives the age that it has seen where the real one is hidden', () => {
  const oldestWriter = { ...WRITER, ageMs: null, isIdle: null };
  expect(told(last([{ ...HEALTHY, source: { oldestWriter } }]))).toEqual([]);
  expect(verdict([{ ...HEALTHY, seconds: 720, source: { oldestWriter } }]).message).toContain(
    'Process 4242 has had a transaction open for about 12 min or more.',
  );
});

test("held_by_transaction does not advise ending a pipeline's own copy", () => {
  const oldestWriter = { ...WRITER, isPipeline: true };
  expect(verdict([{ ...HEALTHY, seconds: 720, source: { oldestWriter } }])).toMatchObject({
    code: 'held_by_transaction',
    nextStep: 'Let it finish, or pause the table that is being copied.',
  });
});

test('a table-sync slot that waits through a copy of an hour is no finding', () => {
  expect(told(last([{ seconds: 3600, writes: 0.1, slot: { active: false } }], 'table_sync'))).toEqual([]);
});

test('vacuum_held_back is critical half-way to wraparound', () => {
  const aged = (catalogXminAge) => told(last([{ seconds: 5, writes: 0, slot: { catalogXminAge } }], 'foreign'));
  expect([99e6, 100e6, 1e9].map(aged)).toEqual([[], ['warning vacuum_held_back'], ['critical vacuum_held_back']]);
});

test.each([
  ['stalled', { writes: 1, reads: 0 }],
  ['wal_piling_up', { writes: 6 }],
])('%s, which may be silenced, does not hide that vacuum is held back', (code, trouble) => {
  const facts = last([HEALTHY, { seconds: 200, ...trouble, slot: { catalogXminAge: 100e6 } }], 'foreign');
  expect(told(facts)).toEqual([`warning ${code}`, 'warning vacuum_held_back']);
});

test('what needs samples is not judged while they are few', () => {
  expect(assess(last([{ seconds: 5, writes: 1 }], 'main', 1000)).openCodes).toContain('slot_at_risk');
});
