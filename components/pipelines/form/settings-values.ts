import { z } from 'zod';
import { settingsSchema, type Settings } from '@/lib/model/pipelines/settings';

const GB = 1024 ** 3;
const HOUR_MS = 3_600_000;

interface Unit {
  /** How many of the setting's own units make one of the unit that people type. */
  scale: number;
  optional?: true;
}

const UNITS = {
  batchWaitMs: { scale: 1 },
  tableSyncWorkers: { scale: 1 },
  copyConnectionsPerTable: { scale: 1 },
  maxAutomaticCopyBytes: { scale: GB },
  maxTableWalBytes: { scale: GB },
  giveUpAfterAttempts: { scale: 1 },
  giveUpAfterMs: { scale: HOUR_MS },
  costPerGbCopied: { scale: 1, optional: true },
  costPerGbStreamed: { scale: 1, optional: true },
} satisfies Partial<Record<keyof Settings, Unit>>;

export type NumericSetting = keyof typeof UNITS;
const NUMERIC_SETTINGS = Object.keys(UNITS) as NumericSetting[];

export type AdvancedSettings = Omit<Settings, 'initialSync'>;
/** Numbers are held as typed, in milliseconds, gigabytes and hours. */
export type SettingsValues = Record<NumericSetting, string> & Omit<AdvancedSettings, NumericSetting>;

function toNumber(setting: NumericSetting, text: string): number | null {
  const { scale }: Unit = UNITS[setting];
  if (text.trim() === '') return null;
  return scale === 1 ? Number(text) : Math.round(Number(text) * scale);
}

/** The shortest text that gives the value back, so that saving an untouched form changes nothing. */
function toText(setting: NumericSetting, value: number | null): string {
  if (value === null) return '';
  const typed = value / UNITS[setting].scale;
  for (let decimals = 0; decimals < 20; decimals++) {
    const text = typed.toFixed(decimals);
    if (toNumber(setting, text) === value) return text;
  }
  return typed.toFixed(20);
}

function fault(setting: NumericSetting, text: string): string | null {
  const { scale, optional }: Unit = UNITS[setting];
  if (text.trim() === '') return optional ? null : 'Enter a number.';
  // "1,500" means one and a half to some and fifteen hundred to others.
  if (text.includes(',')) return 'Leave out the comma; use a point for decimals.';
  if (!/^-?(\d+\.?\d*|\.\d+)$/.test(text.trim())) return 'Enter a number, without its unit.';
  const [issue] = settingsSchema.shape[setting].safeParse(toNumber(setting, text)).error?.issues ?? [];
  if (!issue) return null;
  if (issue.code === 'too_small') return `Use ${String(Math.max(0, Number(issue.minimum) / scale))} or more.`;
  if (issue.code === 'too_big') return `Use ${String(Math.floor(Number(issue.maximum) / scale))} or less.`;
  return 'Use a whole number.';
}

function eachNumeric<Value>(valueOf: (setting: NumericSetting) => Value): Record<NumericSetting, Value> {
  const entries = NUMERIC_SETTINGS.map((setting) => [setting, valueOf(setting)]);
  return Object.fromEntries(entries) as Record<NumericSetting, Value>;
}

export const settingsValuesSchema = z.object({
  ...eachNumeric((setting) =>
    z.string().superRefine((text, context) => {
      const message = fault(setting, text);
      if (message) context.addIssue({ code: 'custom', message });
    }),
  ),
  invalidatedSlotBehavior: settingsSchema.shape.invalidatedSlotBehavior,
  onSchemaChange: settingsSchema.shape.onSchemaChange,
});

export function settingsValues(settings: AdvancedSettings): SettingsValues {
  const { invalidatedSlotBehavior, onSchemaChange } = settings;
  return { ...eachNumeric((setting) => toText(setting, settings[setting])), invalidatedSlotBehavior, onSchemaChange };
}

/** For values that `settingsValuesSchema` has accepted. */
export function advancedSettings(values: SettingsValues): AdvancedSettings {
  return { ...values, ...eachNumeric((setting) => toNumber(setting, values[setting])) } as AdvancedSettings;
}
