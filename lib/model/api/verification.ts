import { z } from 'zod';
import type { Cause } from '../failure';
import type { TableVerdict } from '../verdict';

/** Most in need of attention first. */
export const TABLE_RESULTS = ['different', 'skipped', 'equal'] as const;
export type TableResult = (typeof TABLE_RESULTS)[number];

export const VERIFICATION_STATES = ['running', 'done', 'failed', 'cancelled'] as const;
export type VerificationState = (typeof VERIFICATION_STATES)[number];

export interface VerificationSummary {
  id: string;
  state: VerificationState;
  /** The token's name; null when the schedule started it. */
  startedBy: string | null;
  startedAt: string;
  endedAt: string | null;
  /** The WAL position at which both sides are compared; null until it has been fixed. */
  lsn: string | null;
  /** From 0 to 1, by the tables' sizes. */
  progress: number;
  /** Why it failed. */
  error: Cause | null;
  counts: Record<TableResult, number>;
}

export interface VerifiedTable extends TableVerdict {
  /** It differed, and has since been copied again or verified equal. */
  isMended: boolean;
}

export interface Verification extends VerificationSummary {
  /** The tables compared so far, those that differ first. */
  tables: VerifiedTable[];
  /** How many of them match the filter. */
  total: number;
}

/** Both are null while it is off. */
export interface VerificationSchedule {
  everyHours: number | null;
  /** In the past while the pipeline is not running. */
  nextAt: string | null;
}

export const verificationQuerySchema = z.object({
  search: z.string().trim().max(500).optional(),
  result: z.string().trim().toLowerCase().pipe(z.enum(TABLE_RESULTS)).optional(),
  offset: z.coerce.number().int().min(0).optional(),
  limit: z.coerce.number().int().min(1).max(20_000).optional(),
});
export type VerificationQuery = z.infer<typeof verificationQuerySchema>;

const EVERY_HOURS = 'Give a whole number of hours from 1 to 744, or null to turn the schedule off.';

export const verificationScheduleSchema = z.strictObject({
  everyHours: z.int(EVERY_HOURS).min(1, EVERY_HOURS).max(744, EVERY_HOURS).nullable(),
  /** Runs fall on this time and at whole intervals from it. Without it, they count from now. */
  alignedTo: z.iso.datetime({ offset: true, error: 'Give a time such as 2027-01-04T03:00:00Z.' }).optional(),
});
export type VerificationScheduleRequest = z.infer<typeof verificationScheduleSchema>;
