import { z } from 'zod';
import {
  mapThresholds,
  THRESHOLD_FIELDS,
  THRESHOLD_NAMES,
  thresholdsSchema,
  type Thresholds,
} from '@/lib/model/alerts/thresholds';
import { formatCount } from '@/lib/model/format';

export type ThresholdValues = Record<keyof Thresholds, string>;

export function thresholdValues(thresholds: Thresholds): ThresholdValues {
  return mapThresholds((name) => formatCount(thresholds[name]));
}

/** Takes grouped digits, and the field's own unit. "1,5" and "2 GB" are left for the schema to refuse. */
function typedNumber(text: string, unit: string): number {
  const digits = text.toLowerCase().replace(unit.toLowerCase(), '').trim();
  return /^\d+$|^\d{1,3}([, _]\d{3})+$/.test(digits) ? Number(digits.replace(/\D/g, '')) : NaN;
}

export const thresholdValuesSchema = z
  .record(z.enum(THRESHOLD_NAMES), z.string())
  .transform((values) => mapThresholds((name) => typedNumber(values[name], THRESHOLD_FIELDS[name].unit)))
  .pipe(thresholdsSchema);
