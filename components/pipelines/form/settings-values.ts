import { z } from 'zod';
import {
  SETTING_KEYS,
  SETTINGS,
  type NumberField,
  type SettingKey,
  type Settings,
} from '@/lib/model/pipelines/settings';

/** The initial sync has a step of its own in the form. */
export type AdvancedSettings = Omit<Settings, 'initialSync'>;
export type AdvancedKey = keyof AdvancedSettings;
export const ADVANCED_KEYS = SETTING_KEYS.filter((key) => key !== 'initialSync');

/** Numbers are held as typed, in the unit of their field unless they name another. */
export type SettingsValues = { [Key in AdvancedKey]: Settings[Key] extends string ? Settings[Key] : string };

const MIB = 1024 ** 2;
const TYPED_NUMBER = /^(-?(?:\d+\.?\d*|\.\d+))\s*(.*)$/;
const TYPED_BYTE_UNIT = /^(?:([kmgt])(?:i?b)?|b|bytes?)$/;

function fieldOf(setting: SettingKey): Partial<NumberField> {
  const { field } = SETTINGS[setting];
  return field.kind === 'number' ? field : {};
}

export function isOptional(setting: SettingKey): boolean {
  return SETTINGS[setting].schema.safeParse(null).success;
}

export function isWord(setting: SettingKey, text: string): boolean {
  return Object.hasOwn(fieldOf(setting).words ?? {}, text);
}

export function takesBytes(setting: SettingKey): boolean {
  return /^[MG]B/.test(fieldOf(setting).unit ?? '');
}

/** The field's unit, to show in its box unless the text names one itself. */
export function unitBeside(setting: SettingKey, text: string): string | undefined {
  const { unit } = fieldOf(setting);
  return unit && /[a-z]/i.test(text) ? '' : unit;
}

/** How many of the stored unit make one of the typed unit. It is NaN for a unit that does not fit the setting. */
function scaleOf(setting: SettingKey, typed: string): number {
  const { unit = '', scale = 1 } = fieldOf(setting);
  if (typed === '' || typed === unit.toLowerCase()) return scale;
  const match = takesBytes(setting) && TYPED_BYTE_UNIT.exec(unit.endsWith('/s') ? typed.replace(/\/s$/, '') : typed);
  return match ? 1024 ** ' kmgt'.indexOf(match[1] ?? ' ') : NaN;
}

function toValue(setting: AdvancedKey, text: string): number | string | null {
  if (isWord(setting, text)) return text;
  if (text.trim() === '') return null;
  const [, digits, unit = ''] = TYPED_NUMBER.exec(text.trim().toLowerCase()) ?? [];
  const scale = scaleOf(setting, unit);
  return scale === 1 ? Number(digits) : Math.round(Number(digits) * scale);
}

/** The shortest text that gives the value back, so that saving an untouched form changes nothing. */
export function toText(setting: AdvancedKey, value: number | string | null): string {
  if (typeof value !== 'number') return value ?? '';
  const { unit, scale = 1 } = fieldOf(setting);
  if (unit === 'GB' && value % MIB === 0 && value % (scale / 2) !== 0) return `${String(value / MIB)} MB`;
  const typed = value / scale;
  for (let decimals = 0; decimals < 20; decimals++) {
    const text = typed.toFixed(decimals);
    if (toValue(setting, text) === value) return text;
  }
  return typed.toFixed(20);
}

/** What is wrong with the text of a number's box, if anything. */
export function fault(setting: AdvancedKey, text: string): string | null {
  const { unit, scale = 1, format = String } = fieldOf(setting);
  const value = toValue(setting, text);
  if (value === null) return isOptional(setting) ? null : 'Enter a number.';
  // "1,500" means one and a half to some and fifteen hundred to others.
  if (text.includes(',')) return 'Leave out the comma; use a point for decimals.';
  if (Number.isNaN(value)) {
    if (takesBytes(setting)) return 'Enter a size, such as 500 MB or 20 GB.';
    return unit ? `Enter a number of ${unit}.` : 'Enter a number, without a unit.';
  }
  const [issue] = SETTINGS[setting].schema.safeParse(value).error?.issues ?? [];
  if (!issue) return null;
  if (issue.code === 'too_small') {
    const least = Math.max(0, Number(issue.minimum));
    const shown = least > 0 && takesBytes(setting) ? format(least) : String(least / scale);
    return `Use ${shown} or more${isOptional(setting) ? ', or leave it empty' : ''}.`;
  }
  if (issue.code === 'too_big') return `Use ${String(Math.floor(Number(issue.maximum) / scale))} or less.`;
  return 'Use a whole number.';
}

type FieldKind = Exclude<(typeof SETTINGS)[AdvancedKey]['field']['kind'], 'tables'>;

/** Makes an object with a value for each setting, by the kind of its field. */
function byKind(make: Record<FieldKind, (setting: AdvancedKey) => unknown>): object {
  return Object.fromEntries(ADVANCED_KEYS.map((key) => [key, make[SETTINGS[key].field.kind as FieldKind](key)]));
}

function typedNumberSchema(setting: AdvancedKey): z.ZodString {
  return z.string().superRefine((text, context) => {
    const message = fault(setting, text);
    if (message) context.addIssue({ code: 'custom', message });
  });
}

export const settingsValuesSchema = z.object(
  byKind({
    number: typedNumberSchema,
    choice: (key) => SETTINGS[key].schema,
    switch: () => z.enum(['true', 'false']),
    name: (key) =>
      z.string().superRefine((text, context) => {
        for (const { message } of SETTINGS[key].schema.safeParse(text).error?.issues ?? [])
          context.addIssue({ code: 'custom', message });
      }),
  }) as {
    [Key in AdvancedKey]: z.ZodType<SettingsValues[Key], SettingsValues[Key]>;
  },
);

export function settingsValues(settings: AdvancedSettings): SettingsValues {
  return byKind({
    number: (key) => toText(key, settings[key] as number | string | null),
    choice: (key) => settings[key],
    switch: (key) => String(settings[key]),
    name: (key) => settings[key] ?? '',
  }) as SettingsValues;
}

/** For values that `settingsValuesSchema` has accepted. */
export function advancedSettings(values: SettingsValues): AdvancedSettings {
  return byKind({
    number: (key) => toValue(key, values[key]),
    choice: (key) => values[key],
    switch: (key) => values[key] === 'true',
    name: (key) => values[key].trim() || null,
  }) as AdvancedSettings;
}
