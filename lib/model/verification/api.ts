import { z } from 'zod';
import { actorSchema } from '../access/actor';
import { causeSchema } from '../failure';
import { finishedRepairSchema, pipelineTableSchema } from '../pipelines/api';
import { tableVerdictSchema } from './verdict';

/** Most in need of attention first. */
export const TABLE_RESULTS = ['different', 'skipped', 'equal'] as const;
export type TableResult = (typeof TABLE_RESULTS)[number];

export const VERIFICATION_STATES = ['running', 'done', 'failed', 'cancelled'] as const;
export type VerificationState = (typeof VERIFICATION_STATES)[number];

export const verificationSummarySchema = z
  .object({
    id: z.string(),
    state: z.enum(VERIFICATION_STATES),
    by: actorSchema.nullable().describe('Null when the schedule started it.'),
    startedBy: z.string().nullable().describe('The name in `by`.'),
    startedAt: z.iso.datetime(),
    endedAt: z.iso.datetime().nullable(),
    lsn: z
      .string()
      .nullable()
      .describe('The latest WAL position at which both sides were compared; null until it has been fixed.'),
    progress: z.number().describe("From 0 to 1, by the tables' sizes."),
    error: causeSchema.nullable().describe('Why it failed.'),
    counts: z.record(z.enum(TABLE_RESULTS), z.number()),
  })
  .meta({ id: 'VerificationSummary' });
export type VerificationSummary = z.infer<typeof verificationSummarySchema>;

export const verifiedTableSchema = z
  .object({
    ...tableVerdictSchema.shape,
    isMended: z.boolean().describe('It differed, and has since been repaired, copied again or verified equal.'),
    isEmptied: z.boolean().describe('It differed, and has since been emptied, as it is left out of initial sync.'),
    mending: pipelineTableSchema
      .pick({ state: true, copy: true })
      .nullable()
      .describe('It still differs, and this is how far its repair or new copy has come.'),
    repair: finishedRepairSchema.nullable().describe('It differed, and this is its latest repair since.'),
  })
  .meta({ id: 'VerifiedTable' });
export type VerifiedTable = z.infer<typeof verifiedTableSchema>;

export const verificationSchema = z
  .object({
    ...verificationSummarySchema.shape,
    tables: z.array(verifiedTableSchema).describe('The tables compared so far, those that differ first.'),
    total: z.number().describe('How many of them match the filter.'),
  })
  .meta({ id: 'Verification' });
export type Verification = z.infer<typeof verificationSchema>;

export const scheduleSchema = z
  .object({
    everyHours: z.number().nullable(),
    nextAt: z.iso.datetime().nullable().describe('In the past while the pipeline is not running.'),
  })
  .meta({ id: 'VerificationSchedule', description: 'Both are null while it is off.' });
export type VerificationSchedule = z.infer<typeof scheduleSchema>;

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
  alignedTo: z
    .string()
    // YAML and Postgres write a space before the time, and strftime no colon in the offset.
    .overwrite((text) =>
      text
        .trim()
        .replace(/ (?=\d)/, 'T')
        .replace(/ ?([+-]\d\d):?(\d\d)$/, '$1:$2'),
    )
    .check(z.iso.datetime({ offset: true, error: 'Give a time such as 2027-01-04T03:00:00Z.' }))
    .optional(),
});
export type VerificationScheduleRequest = z.infer<typeof verificationScheduleSchema>;
