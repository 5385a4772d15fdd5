import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { HistoryMarker } from '@/lib/model/api/history';
import { formatBytes } from '@/lib/model/format';
import { byteCeiling, countCeiling, isIsolated, thinMarkers, timeTicks } from './scales';

it('tops an axis above its peak, with a round figure there and halfway', () => {
  fc.assert(
    fc.property(fc.double({ min: 0, max: 2 ** 45, noNaN: true }), (peak) => {
      expect(byteCeiling(peak)).toBeGreaterThanOrEqual(Math.floor(peak));
      expect(formatBytes(byteCeiling(peak) / 2)).toMatch(/^\d+ \w+$/);
      expect(countCeiling(peak)).toBeGreaterThanOrEqual(peak);
      expect(countCeiling(peak)).toBeLessThanOrEqual(Math.max(2 * peak, 10));
      expect(countCeiling(peak) % 2).toBe(0);
    }),
    { seed: 1 },
  );
});

it('puts ticks on round local times, also in a zone that is half an hour off', () => {
  const toMs = Date.parse('2026-03-01T12:10:00+05:30');
  const ticks = timeTicks({ range: '6h', fromMs: toMs - 6 * 3_600_000, toMs }, 5.5 * 3_600_000);
  expect(ticks).toEqual(['08', '10', '12'].map((hour) => Date.parse(`2026-03-01T${hour}:00:00+05:30`)));
});

it('finds the samples that no line reaches, zeros included', () => {
  const values = [0, null, 1, 2, null, 3];
  expect(values.map((_, index) => isIsolated(values, index))).toEqual([true, false, false, false, false, true]);
});

it('never hides an error behind another marker', () => {
  const marker = (atMs: number, kind: HistoryMarker['kind']) => ({ atMs, kind, label: kind });
  const markers = [marker(30, 'start'), marker(20, 'error'), marker(150, 'start'), marker(110, 'stop')];
  expect(thinMarkers(markers, 100)).toEqual([marker(20, 'error'), marker(150, 'start')]);
});
