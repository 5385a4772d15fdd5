import { expect, test } from 'vitest';
import { DEFAULT_THRESHOLDS } from '@/lib/model/alerts/thresholds';
import { thresholdValues, thresholdValuesSchema } from './threshold-values';

const read = (walPileMb) => thresholdValuesSchema.safeParse({ ...thresholdValues(DEFAULT_THRESHOLDS), walPileMb });

test('a threshold may be typed with grouped digits or its unit, but not with another unit', () => {
  for (const text of ['2048', ' 2,048 ', '2 048', '2048 mb'])
    expect(read(text).data).toEqual({ ...DEFAULT_THRESHOLDS, walPileMb: 2048 });
  for (const text of ['', '2 GB', '1,5', '1.5', '-1', '0'])
    expect(read(text).error?.issues, text).toMatchObject([
      { path: ['walPileMb'], message: expect.stringMatching(/whole number/) },
    ]);
});
