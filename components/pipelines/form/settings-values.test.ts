import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '@/lib/model/pipelines/settings';
import { advancedSettings, settingsValues, settingsValuesSchema } from './settings-values';

const { initialSync, ...DEFAULTS } = DEFAULT_SETTINGS;

test('shows the defaults in the units that people use', () => {
  expect(settingsValues(DEFAULTS)).toMatchObject({ maxTableWalBytes: '10', giveUpAfterMs: '4', costPerGbCopied: '' });
});

test('an untouched form gives back exactly the settings that it was made from', () => {
  const changes = fc.record({
    maxAutomaticCopyBytes: fc.integer({ min: 0, max: 2 ** 50 }),
    maxTableWalBytes: fc.nat(),
    maxCopyBytesPerSecond: fc.option(fc.integer({ min: 1024 })),
    giveUpAfterMs: fc.integer({ min: 0, max: 365 * 86_400_000 }),
    costPerGbCopied: fc.option(fc.nat(1_000_000_000).map((millionths) => millionths / 1e6)),
  });
  fc.assert(
    fc.property(changes, (changed) => {
      const settings = { ...DEFAULTS, ...changed };
      expect(advancedSettings(settingsValuesSchema.parse(settingsValues(settings)))).toEqual(settings);
    }),
    { seed: 1 },
  );
});

test('reads numbers as they are typed', () => {
  const values = { ...settingsValues(DEFAULTS), maxTableWalBytes: ' .5 ', giveUpAfterMs: '1.5', costPerGbCopied: ' ' };
  expect(advancedSettings(settingsValuesSchema.parse(values))).toMatchObject({
    maxTableWalBytes: 512 * 1024 ** 2,
    giveUpAfterMs: 90 * 60_000,
    costPerGbCopied: null,
  });
});

test.each([
  ['', null],
  [' 0.25 ', 262_144],
  ['0.001', 1049],
])('reads the speed limit %j as %j bytes a second', (text, bytes) => {
  const values = settingsValuesSchema.parse({ ...settingsValues(DEFAULTS), maxCopyBytesPerSecond: text });
  expect(advancedSettings(values).maxCopyBytesPerSecond).toBe(bytes);
});

test.each([
  ['maxCopyBytesPerSecond', '0', 'Use 0.001 or more, or leave it empty.'],
  ['maxCopyBytesPerSecond', 'fast', 'Enter a number, without its unit.'],
  ['tableSyncWorkers', '', 'Enter a number.'],
  ['tableSyncWorkers', '0', 'Use 1 or more.'],
  ['tableSyncWorkers', '2.5', 'Use a whole number.'],
  ['giveUpAfterMs', '9000', 'Use 8760 or less.'],
  ['maxTableWalBytes', '-1', 'Use 0 or more.'],
  ['maxTableWalBytes', '500 MB', 'Enter a number, without its unit.'],
  ['batchWaitMs', '1,500', 'Leave out the comma; use a point for decimals.'],
])('refuses %s = %j', (setting, text, message) => {
  const { error } = settingsValuesSchema.safeParse({ ...settingsValues(DEFAULTS), [setting]: text });
  expect(error?.issues).toMatchObject([{ path: [setting], message }]);
});
