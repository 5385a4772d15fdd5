import { z } from 'zod';
import { nameKinds, FILE_TYPES } from '../pipelines/destinations-api';

/** Where findings begin. One set serves the pages, the API and alerts. */
export interface Thresholds {
  retentionWarningPercent: number;
  retentionCriticalPercent: number;
  lossWarningMinutes: number;
  lossCriticalMinutes: number;
  walPileMb: number;
  lagSeconds: number;
  stallSeconds: number;
  transactionSeconds: number;
  vacuumAgeTransactions: number;
  replicaLagSeconds: number;
}

export const DEFAULT_THRESHOLDS: Thresholds = {
  retentionWarningPercent: 75,
  retentionCriticalPercent: 90,
  lossWarningMinutes: 60,
  lossCriticalMinutes: 10,
  walPileMb: 1024,
  lagSeconds: 120,
  stallSeconds: 120,
  transactionSeconds: 600,
  vacuumAgeTransactions: 100_000_000,
  replicaLagSeconds: 60,
};

export interface ThresholdField {
  /** The finding that it governs. */
  code: string;
  label: string;
  description: string;
  unit: string;
  least: number;
  most: number;
}

const DAY_SECONDS = 86_400;
const PERCENT = { code: 'slot_at_risk', unit: '%', least: 1, most: 100 };
const MINUTES = { code: 'slot_at_risk', unit: 'min', least: 0, most: 7 * 24 * 60 };
const SECONDS = { unit: 's', least: 5, most: 7 * DAY_SECONDS };

export const THRESHOLD_FIELDS: Record<keyof Thresholds, ThresholdField> = {
  retentionWarningPercent: {
    ...PERCENT,
    label: 'Retention used, warning',
    description: 'The share of the WAL that the source will keep for a slot.',
  },
  retentionCriticalPercent: {
    ...PERCENT,
    label: 'Retention used, critical',
    description: 'An Unreserved slot is always critical.',
  },
  lossWarningMinutes: {
    ...MINUTES,
    label: 'Slot lost within, warning',
    description: 'By the forecast from the recent rate. 0 turns it off.',
  },
  lossCriticalMinutes: {
    ...MINUTES,
    label: 'Slot lost within, critical',
    description: 'By the same forecast. 0 turns it off.',
  },
  walPileMb: {
    code: 'wal_piling_up',
    label: 'WAL piled up',
    description: 'Retained by a disconnected slot, where the source sets no limit.',
    unit: 'MB',
    least: 1,
    most: 100 * 1024 ** 2,
  },
  lagSeconds: {
    ...SECONDS,
    code: 'lag_growing',
    label: 'Growing lag',
    description: `How far behind a slot must be, with the gap still widening. Also how long staged changes may wait for a ${nameKinds(FILE_TYPES)} file.`,
  },
  stallSeconds: {
    ...SECONDS,
    code: 'stalled',
    label: 'Stalled for',
    description: 'How long a connected consumer may confirm nothing while WAL waits.',
  },
  transactionSeconds: {
    ...SECONDS,
    code: 'held_by_transaction',
    label: 'Open transaction',
    description: "The age of one that holds a slot's WAL. One that blocks a new slot is reported sooner.",
  },
  vacuumAgeTransactions: {
    code: 'vacuum_held_back',
    label: 'Vacuum held back',
    description: "The age of a slot's xmin or catalog_xmin. At a billion it is always critical.",
    unit: 'transactions',
    least: 1000,
    most: 1_000_000_000,
  },
  replicaLagSeconds: {
    ...SECONDS,
    code: 'replica_lagging',
    label: 'Replica lag',
    description: "How far a standby's replay may be behind.",
  },
};

/** The values that decide whether there is a finding of that code. */
export function thresholdsFor(code: string, thresholds: Thresholds): number[] {
  if (code === 'cascade_stale') return [thresholds.lagSeconds];
  const names = Object.keys(THRESHOLD_FIELDS) as (keyof Thresholds)[];
  return names.filter((name) => THRESHOLD_FIELDS[name].code === code).map((name) => thresholds[name]);
}

function wholeNumber({ least, most }: ThresholdField): z.ZodNumber {
  const range = `Enter a whole number from ${least.toLocaleString('en-US')} to ${most.toLocaleString('en-US')}.`;
  return z.number(range).int(range).min(least, range).max(most, range);
}

/** Each field by itself. `.partial()` of it reads a change, and `thresholdsSchema` then checks the merged whole. */
export const thresholdFieldsSchema = z.strictObject(
  Object.fromEntries(Object.entries(THRESHOLD_FIELDS).map(([name, field]) => [name, wholeNumber(field)])) as Record<
    keyof Thresholds,
    z.ZodNumber
  >,
);

export const thresholdsSchema = thresholdFieldsSchema
  .refine((all) => all.retentionWarningPercent <= all.retentionCriticalPercent, {
    path: ['retentionWarningPercent'],
    error: 'The warning cannot begin above the critical share.',
  })
  .refine((all) => all.lossWarningMinutes === 0 || all.lossWarningMinutes >= all.lossCriticalMinutes, {
    path: ['lossWarningMinutes'],
    error: 'The warning cannot come later than the critical finding.',
  });
