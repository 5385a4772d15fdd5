// Parts of answers whose types the engine shares, and which therefore stay free of schemas.
import { z } from 'zod';
import { ROLES, type Actor } from '../access/roles';
import { STEPS, type Cause, type Failure } from '../failure';
import type { CascadeStatus } from '../pipelines/cascade';
import { SSL_MODES, type ConnectionAddress } from '../sources/connection';
import type { WalRate } from '../sources/retention-advice';
import type { TableVerdict } from '../verification/verdict';

export const actorSchema = z.object({ name: z.string(), role: z.enum(ROLES) }) satisfies z.ZodType<Actor>;

export const connectionAddressSchema = z.object({
  host: z.string(),
  port: z.number(),
  database: z.string(),
  user: z.string(),
  sslMode: z.enum(SSL_MODES),
  hasCaCertificate: z.literal(true).optional(),
}) satisfies z.ZodType<ConnectionAddress>;

export const causeSchema = z.object({
  code: z.string(),
  summary: z.string().describe("Tailrace's own words, with no row values."),
  message: z.string().describe("The summary and the underlying error's text, which may quote rows."),
  hint: z.string().optional(),
}) satisfies z.ZodType<Cause>;

export const failureSchema = z
  .object({
    ...causeSchema.shape,
    step: z.enum(STEPS),
    since: z.iso.datetime(),
    attempts: z.number(),
    nextRetryAt: z.iso.datetime().nullable().describe('Null when no retry will come.'),
  })
  .meta({ id: 'Failure' }) satisfies z.ZodType<Failure>;

export const cascadeStatusSchema = z.object({
  stagedBytes: z.number(),
  stagedBatches: z.number(),
  limitBytes: z.number(),
  isIntakePaused: z.boolean(),
  waiting: z.string().nullable().describe('Why the cascade cannot run.'),
  oldestStagedAt: z.iso.datetime().nullish().describe('When the oldest batch that is not merged yet was staged.'),
  waitingSince: z.iso.datetime().nullish().describe('When the oldest batch that `waiting` holds up was staged.'),
  failingTables: z.number(),
  count: z.number(),
  lastAt: z.iso.datetime().nullable(),
  answeredRequest: z.number(),
}) satisfies z.ZodType<CascadeStatus>;

export const tableVerdictSchema = z.object({
  schema: z.string(),
  name: z.string(),
  result: z.enum(['equal', 'different', 'skipped']),
  reason: z.string().nullable().describe('Why it was skipped.'),
  sourceRows: z.number().nullable(),
  destinationRows: z.number().nullable(),
  examples: z.array(z.object({ key: z.string(), kind: z.enum(['missing', 'extra', 'changed']) })),
}) satisfies z.ZodType<TableVerdict>;

export const walRateSchema = z.object({
  bytesPerSecond: z.number(),
  measuredOverMs: z.number(),
}) satisfies z.ZodType<WalRate>;
