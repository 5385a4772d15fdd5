import { z } from 'zod';
import { SETTING_KEYS, SETTINGS, type SettingKey, type Settings } from '@/lib/model/pipelines/settings';

/** The initial sync has a step of its own in the form. */
export type AdvancedSettings = Omit<Settings, 'initialSync'>;
export type AdvancedKey = keyof AdvancedSettings;
export const ADVANCED_KEYS = SETTING_KEYS.filter((key) => key !== 'initialSync');

/** Numbers are held as typed, in the unit of their field. */
export type SettingsValues = { [Key in AdvancedKey]: Settings[Key] extends string ? Settings[Key] : string };

function scaleOf(setting: SettingKey): number {
  const { field } = SETTINGS[setting];
  return field.kind === 'number' ? (field.scale ?? 1) : 1;
}

export function isOptional(setting: SettingKey): boolean {
  return SETTINGS[setting].schema.safeParse(null).success;
}

function toNumber(setting: AdvancedKey, text: string): number | null {
  const scale = scaleOf(setting);
  if (text.trim() === '') return null;
  return scale === 1 ? Number(text) : Math.round(Number(text) * scale);
}

/** The shortest text that gives the value back, so that saving an untouched form changes nothing. */
function toText(setting: AdvancedKey, value: number | null): string {
  if (value === null) return '';
  const typed = value / scaleOf(setting);
  for (let decimals = 0; decimals < 20; decimals++) {
    const text = typed.toFixed(decimals);
    if (toNumber(setting, text) === value) return text;
  }
  return typed.toFixed(20);
}

function fault(setting: AdvancedKey, text: string): string | null {
  const scale = scaleOf(setting);
  if (text.trim() === '') return isOptional(setting) ? null : 'Enter a number.';
  // "1,500" means one and a half to some and fifteen hundred to others.
  if (text.includes(',')) return 'Leave out the comma; use a point for decimals.';
  if (!/^-?(\d+\.?\d*|\.\d+)$/.test(text.trim())) return 'Enter a number, without its unit.';
  const [issue] = SETTINGS[setting].schema.safeParse(toNumber(setting, text)).error?.issues ?? [];
  if (!issue) return null;
  if (issue.code === 'too_small') {
    const least = Math.ceil((Math.max(0, Number(issue.minimum)) / scale) * 1000) / 1000;
    return `Use ${String(least)} or more${isOptional(setting) ? ', or leave it empty' : ''}.`;
  }
  if (issue.code === 'too_big') return `Use ${String(Math.floor(Number(issue.maximum) / scale))} or less.`;
  return 'Use a whole number.';
}

/** Makes an object with a value for each setting, by the kind of its field. */
function byKind(number: (setting: AdvancedKey) => unknown, choice: (setting: AdvancedKey) => unknown): object {
  return Object.fromEntries(
    ADVANCED_KEYS.map((key) => [key, SETTINGS[key].field.kind === 'number' ? number(key) : choice(key)]),
  );
}

function typedNumberSchema(setting: AdvancedKey): z.ZodString {
  return z.string().superRefine((text, context) => {
    const message = fault(setting, text);
    if (message) context.addIssue({ code: 'custom', message });
  });
}

export const settingsValuesSchema = z.object(
  byKind(typedNumberSchema, (key) => SETTINGS[key].schema) as {
    [Key in AdvancedKey]: z.ZodType<SettingsValues[Key], SettingsValues[Key]>;
  },
);

export function settingsValues(settings: AdvancedSettings): SettingsValues {
  return byKind(
    (key) => toText(key, settings[key] as number | null),
    (key) => settings[key],
  ) as SettingsValues;
}

/** For values that `settingsValuesSchema` has accepted. */
export function advancedSettings(values: SettingsValues): AdvancedSettings {
  return byKind(
    (key) => toNumber(key, values[key]),
    (key) => values[key],
  ) as AdvancedSettings;
}
