import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  elideMiddle,
  formatAddress,
  formatAge,
  formatBytes,
  formatCost,
  formatCountOf,
  formatDuration,
  formatRoughDuration,
  formatTime,
  formatWait,
} from './format';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

describe('formatBytes', () => {
  it.each([
    [0, '0 B'],
    [-4096, '0 B'],
    [1023, '1,023 B'],
    [1024, '1 kB'],
    [1536, '1.5 kB'],
    [150.4 * 1024, '150 kB'],
    [1024 ** 2 - 1, '1 MB'],
    [10 * 1024 ** 3, '10 GB'],
    [2048 * 1024 ** 5, '2,048 PB'],
  ])('writes %d as %s', (bytes, text) => {
    expect(formatBytes(bytes)).toBe(text);
  });

  it('is never more than 5% off', () => {
    fc.assert(
      fc.property(fc.maxSafeNat(), (bytes) => {
        const [figure, unit] = formatBytes(bytes).replaceAll(',', '').split(' ');
        const read = Number(figure) * 1024 ** ['B', 'kB', 'MB', 'GB', 'TB', 'PB'].indexOf(unit!);
        expect(Math.abs(read - bytes)).toBeLessThanOrEqual(bytes * 0.05);
      }),
      { seed: 1 },
    );
  });
});

describe('times', () => {
  it.each([
    [-5, '0 s'],
    [0, '0 s'],
    [250, '250 ms'],
    [999.6, '1 s'],
    [1500, '1.5 s'],
    [42_900, '42 s'],
    [3 * MINUTE + 5000, '3 min 5 s'],
    [4 * HOUR + 59_000, '4 h'],
    [2 * DAY + 4 * HOUR + MINUTE, '2 d 4 h'],
  ])('writes a duration of %d ms as %s', (ms, text) => {
    expect(formatDuration(ms)).toBe(text);
  });

  it.each([
    [0, 'a few seconds'],
    [23_000, 'about 25 s'],
    [59_000, 'about 1 min'],
    [40 * MINUTE + 10_000, 'about 40 min'],
    [2 * HOUR + 33 * MINUTE, 'about 2 h 30 min'],
  ])('writes an estimate of %d ms as %s', (ms, text) => {
    expect(formatRoughDuration(ms)).toBe(text);
  });

  it('never dates the past in the future, or a retry in the past', () => {
    expect(formatAge(-3000)).toBe('just now');
    expect(formatWait(-3000)).toBe('now');
  });

  it('cuts an age to its largest unit, and rounds a wait', () => {
    expect(formatAge(3 * HOUR + 59 * MINUTE)).toBe('3 h ago');
    expect(formatWait(7 * DAY - 2000)).toBe('in 7 d');
    expect(formatWait(59_700)).toBe('in 1 min');
  });

  it('writes midnight as 00, in the zone that is asked for', () => {
    expect(formatTime('2026-03-01T00:05:09Z', 'second', 'UTC')).toBe('00:05:09');
    expect(formatTime('2026-03-01T00:05:09Z', 'day', 'America/New_York')).toBe('Feb 28');
  });
});

it('counts in the singular and the plural', () => {
  expect([0, 1, 5000].map((count) => formatCountOf(count, 'table'))).toEqual(['0 tables', '1 table', '5,000 tables']);
});

it('does not round a small cost to nothing', () => {
  expect([0, 0.001, 1234.5].map(formatCost)).toEqual(['0.00', '< 0.01', '1,234.50']);
});

it('brackets an IPv6 host', () => {
  expect(formatAddress({ host: '::1', port: 5432, database: 'shop' })).toBe('[::1]:5432/shop');
  expect(formatAddress({ host: 'db', port: 5432, database: 'shop' })).toBe('db:5432/shop');
});

it('shortens a long name in its middle, between whole characters', () => {
  expect(elideMiddle('reporting', 9)).toBe('reporting');
  expect(elideMiddle('reporting_eu', 9)).toBe('repo…g_eu');
  expect(elideMiddle('𠮷'.repeat(6), 5)).toBe('𠮷𠮷…𠮷𠮷');
});
