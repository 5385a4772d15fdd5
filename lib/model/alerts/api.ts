import { z } from 'zod';
import { actorSchema } from '../access/actor';
import { urlSchema } from '../api/outbound';
import { tableNameSchema } from '../tables/table-name';
import { silenceSchema } from './silences';
import { thresholdFieldsSchema } from './thresholds';

export const DELIVERY_STATES = ['pending', 'delivered', 'failed', 'silenced'] as const;

export const ENDINGS = [
  'recovered',
  'stopped',
  'deleted',
  'dismissed',
  'dropped',
  'paused',
  'unpublished',
  'emptied',
  'threshold',
  'downgraded',
  'uncertain',
] as const;
export type Ending = (typeof ENDINGS)[number];

const LONGEST_MUTE_MINUTES = 7 * 24 * 60;

/** All that a webhook gets. Nothing leaves Tailrace in an alert unless it is listed here. */
export const alertSchema = z.object({
  id: z.string().describe('The same on every attempt to deliver this message.'),
  key: z.string().describe('The same from firing to resolving.'),
  code: z.string(),
  severity: z.enum(['info', 'warning', 'critical']),
  state: z.enum(['firing', 'resolved']),
  change: z.enum(['fired', 'worsened', 'resolved', 'event', 'test']).describe('Events and tests never resolve.'),
  ending: z
    .enum(ENDINGS)
    .optional()
    .describe('Why a resolved alert ended. Only `recovered` means that its trouble is over.'),
  title: z.string(),
  message: z.string(),
  nextStep: z.string().nullable(),
  pipelineId: z.string().nullable(),
  pipeline: z.string().nullable(),
  source: z.string().nullable(),
  slot: z.string().nullable(),
  url: z.string(),
  tables: z
    .array(tableNameSchema.extend({ url: z.string() }))
    .optional()
    .describe('Those that the message names, each with its page.'),
  incidentId: z.string().optional().describe('Absent from events and tests, as is `incidentUrl`.'),
  incidentUrl: z.string().optional(),
  at: z.iso.datetime(),
});
export type Alert = z.infer<typeof alertSchema>;

const alertSubjectSchema = alertSchema.omit({ id: true, state: true, change: true, ending: true, at: true });
export type AlertSubject = z.infer<typeof alertSubjectSchema>;

export const deliverySchema = z
  .object({
    id: z.number(),
    channelName: z.string(),
    alert: alertSchema,
    state: z.enum(DELIVERY_STATES),
    attempts: z.number(),
    error: z.string().nullable(),
  })
  .meta({ id: 'Delivery' });
export type Delivery = z.infer<typeof deliverySchema>;

export const openAlertSchema = z
  .object({
    ...alertSubjectSchema.shape,
    sourceId: z.string(),
    firedAt: z.iso.datetime(),
    isClearing: z.boolean().describe('Its finding has gone, and it resolves unless that returns.'),
    isUnconfirmed: z.boolean().describe('The last check did not find it, but could not tell that it is over either.'),
  })
  .meta({ id: 'OpenAlert' });
export type OpenAlert = z.infer<typeof openAlertSchema>;

export const alertStatusSchema = z
  .object({
    mute: z
      .object({ until: z.iso.datetime(), by: z.string().describe('The name in `actor`.'), actor: actorSchema })
      .nullable(),
    silences: z.array(silenceSchema).describe('Those that have not ended.'),
    heartbeat: z.object({ lastSentAt: z.iso.datetime().nullable(), lastError: z.string().nullable() }).nullable(),
    isChecking: z.boolean().describe('Whether a runner has lately been through the findings.'),
    open: z.array(openAlertSchema).describe('Without those whose place another alert has taken.'),
  })
  .meta({ id: 'AlertStatus' });
export type AlertStatus = z.infer<typeof alertStatusSchema>;

export const heartbeatSchema = z.strictObject({ url: urlSchema });

export const muteSchema = z.strictObject({
  minutes: z.int().min(1).max(LONGEST_MUTE_MINUTES, 'A mute can last 7 days at most.'),
});

export const updateThresholdsSchema = thresholdFieldsSchema.partial();
