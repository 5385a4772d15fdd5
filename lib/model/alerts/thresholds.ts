import { z } from 'zod';
import { nameKinds, FILE_TYPES } from '../pipelines/destinations-api';

export interface ThresholdField {
  /** The finding that it governs. */
  code: string;
  label: string;
  description: string;
  unit: string;
  default: number;
  least: number;
  most: number;
}

const DAY_SECONDS = 86_400;
const PERCENT = { code: 'slot_at_risk', unit: '%', least: 1, most: 100 };
const MINUTES = { code: 'slot_at_risk', unit: 'min', least: 0, most: 7 * 24 * 60 };
const SECONDS = { unit: 's', least: 5, most: 7 * DAY_SECONDS };

/** Where findings begin. One set serves the pages, the API and alerts. */
export const THRESHOLD_FIELDS = {
  retentionWarningPercent: {
    ...PERCENT,
    label: 'Retention used, warning',
    default: 75,
    description: 'The share of the WAL that the source will keep for a slot, or of its WAL budget.',
  },
  retentionCriticalPercent: {
    ...PERCENT,
    label: 'Retention used, critical',
    default: 90,
    description: 'An Unreserved slot is always critical.',
  },
  lossWarningMinutes: {
    ...MINUTES,
    label: 'Slot lost within, warning',
    default: 60,
    description: 'By the forecast from the recent rate. 0 turns it off.',
  },
  lossCriticalMinutes: {
    ...MINUTES,
    label: 'Slot lost within, critical',
    default: 10,
    description: 'By the same forecast. 0 turns it off.',
  },
  walPileMb: {
    code: 'wal_piling_up',
    label: 'WAL piled up',
    default: 1024,
    description: 'Retained by a disconnected slot, where the source sets no limit.',
    unit: 'MB',
    least: 1,
    most: 100 * 1024 ** 2,
  },
  lagSeconds: {
    ...SECONDS,
    code: 'lag_growing',
    label: 'Growing lag',
    default: 120,
    description: `How far behind a slot must be, with the gap still widening. Also how long staged changes may wait for a ${nameKinds(FILE_TYPES)} file.`,
  },
  stallSeconds: {
    ...SECONDS,
    code: 'stalled',
    label: 'Stalled for',
    default: 120,
    description: 'How long a connected consumer may confirm nothing while WAL waits.',
  },
  transactionSeconds: {
    ...SECONDS,
    code: 'held_by_transaction',
    label: 'Open transaction',
    default: 600,
    description: "The age of one that holds a slot's WAL. One that blocks a new slot is reported sooner.",
  },
  vacuumAgeTransactions: {
    code: 'vacuum_held_back',
    label: 'Vacuum held back',
    default: 100_000_000,
    description: "The age of a slot's xmin or catalog_xmin. At a billion it is always critical.",
    unit: 'transactions',
    least: 1000,
    most: 1_000_000_000,
  },
  replicaLagSeconds: {
    ...SECONDS,
    code: 'replica_lagging',
    label: 'Replica lag',
    default: 60,
    description: "How far a standby's replay may be behind.",
  },
} satisfies Record<string, ThresholdField>;

export type Thresholds = Record<keyof typeof THRESHOLD_FIELDS, number>;
export const THRESHOLD_NAMES = Object.keys(THRESHOLD_FIELDS) as (keyof Thresholds)[];

export function mapThresholds<Value>(valueOf: (name: keyof Thresholds) => Value): Record<keyof Thresholds, Value> {
  return Object.fromEntries(THRESHOLD_NAMES.map((name) => [name, valueOf(name)])) as Record<keyof Thresholds, Value>;
}

export const DEFAULT_THRESHOLDS = mapThresholds((name) => THRESHOLD_FIELDS[name].default);

/** The sample's burst has to fit in its small WAL limit, so it never gets as far behind as a real pipeline may. */
export const SAMPLE_LAG_SECONDS = 10;

export function lagSecondsOf({ lagSeconds }: Thresholds, isSample = false): number {
  return isSample ? Math.min(lagSeconds, SAMPLE_LAG_SECONDS) : lagSeconds;
}

/** The values that decide whether there is a finding of that code. */
export function thresholdsFor(code: string, thresholds: Thresholds): number[] {
  if (code === 'cascade_stale') return [thresholds.lagSeconds];
  return THRESHOLD_NAMES.filter((name) => THRESHOLD_FIELDS[name].code === code).map((name) => thresholds[name]);
}

function wholeNumber({ least, most }: ThresholdField): z.ZodNumber {
  const range = `Enter a whole number from ${least.toLocaleString('en-US')} to ${most.toLocaleString('en-US')}.`;
  return z.number(range).int(range).min(least, range).max(most, range);
}

/** Each field by itself. `.partial()` of it reads a change, and `thresholdsSchema` then checks the merged whole. */
export const thresholdFieldsSchema = z.strictObject(mapThresholds((name) => wholeNumber(THRESHOLD_FIELDS[name])));

export const thresholdsSchema = thresholdFieldsSchema
  .refine((all) => all.retentionWarningPercent <= all.retentionCriticalPercent, {
    path: ['retentionWarningPercent'],
    error: 'The warning cannot begin above the critical share.',
  })
  .refine((all) => all.lossWarningMinutes === 0 || all.lossWarningMinutes >= all.lossCriticalMinutes, {
    path: ['lossWarningMinutes'],
    error: 'The warning cannot come later than the critical finding.',
  });
