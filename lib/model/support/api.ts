import { z } from 'zod';
import { actorSchema } from '../access/actor';
import { failureSchema } from '../failure';
import { incidentSchema } from '../incidents/api';
import { historySchema } from '../monitoring/history-api';
import { activityEntrySchema, logEntrySchema } from '../monitoring/logs-api';
import { workloadSchema } from '../monitoring/workload-api';
import { cutoverSchema } from '../moves/api';
import { pipelineSummarySchema, pipelineTableSchema } from '../pipelines/api';
import { DESTINATION_TYPES } from '../pipelines/destinations-api';
import { settingsSchema } from '../pipelines/settings';

export const shareSchema = z
  .object({
    id: z.string(),
    label: z.string().nullable().describe('Who or what it is for. Those who open the link do not see it.'),
    createdAt: z.iso.datetime(),
    createdBy: z.string(),
    creator: actorSchema.nullable().describe('Who made it, where more than the name is known.'),
    expiresAt: z.iso.datetime(),
    needsConfirmation: z.boolean().describe('It came from a backup, and is disabled until an admin confirms it.'),
  })
  .meta({ id: 'Share' });
export type Share = z.infer<typeof shareSchema>;

export const createdShareSchema = z
  .object({
    ...shareSchema.shape,
    url: z.string().describe('Shown once. Its last segment is its secret.'),
  })
  .meta({ id: 'CreatedShare' });
export type CreatedShare = z.infer<typeof createdShareSchema>;

export const sharesSchema = z
  .object({
    shares: z.array(shareSchema),
    publicUrl: z
      .string()
      .nullable()
      .describe('Where others reach Tailrace. Null when links point at loopback, and so cannot work from outside.'),
  })
  .meta({ id: 'Shares' });
export type Shares = z.infer<typeof sharesSchema>;

export const supportViewSchema = z
  .object({
    tailraceVersion: z.string(),
    generatedAt: z.iso.datetime(),
    expiresAt: z.iso.datetime().nullable().describe('Of the link; null in a bundle.'),
    pipeline: z.object({
      ...pipelineSummarySchema.pick({
        id: true,
        name: true,
        purpose: true,
        state: true,
        publication: true,
        slot: true,
        walBudget: true,
        caughtUp: true,
        cascade: true,
        findings: true,
        tableCounts: true,
        repairingCount: true,
        observedAt: true,
      }).shape,
      error: failureSchema.nullable(),
      cutover: cutoverSchema
        .pick({ state: true, steps: true, writesPausedMs: true, freezeSource: true, error: true })
        .nullable(),
      settings: settingsSchema,
      destinationType: z.enum(DESTINATION_TYPES),
      sourceServerVersion: z.string().nullable(),
    }),
    tables: z
      .array(pipelineTableSchema)
      .describe('Those needing attention first. All of them, unless a page was asked for.'),
    matchingTables: z.number().describe('How many tables match the filter.'),
    history: historySchema,
    workload: workloadSchema,
    incidents: z
      .array(incidentSchema)
      .describe("The pipeline's own: those that are open, then the latest 50 that have ended."),
    logs: z.array(logEntrySchema),
    activity: z.array(activityEntrySchema),
  })
  .meta({
    id: 'SupportView',
    description:
      "What a support link shows and the bundle holds. It is built field by field, and every `message` in it is Tailrace's own summary, without the database's text.",
  });
export type SupportView = z.infer<typeof supportViewSchema>;
