import { z } from 'zod';
import { nameSchema } from '../api/requests';
import { unquote } from '../pasted-text';
import { tableNameSchema } from '../tables/table-name';
import { silenceSchema } from './silences';
import { thresholdFieldsSchema } from './thresholds';

export const CHANNEL_TYPES = ['webhook', 'slack'] as const;
export type ChannelType = (typeof CHANNEL_TYPES)[number];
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

export const MOST_CHANNELS = 20;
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

export const alertChannelSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    type: z.enum(CHANNEL_TYPES),
    createdAt: z.iso.datetime(),
    lastDeliveredAt: z.iso.datetime().nullable().describe('To its present URL, and in its present type.'),
    lastError: z.string().nullable().describe('Why the last attempt failed. Null once one succeeds.'),
    waitingCount: z.number(),
    nextAttemptAt: z.iso.datetime().nullable(),
  })
  .meta({ id: 'AlertChannel' });
export type AlertChannel = z.infer<typeof alertChannelSchema>;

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
    mute: z.object({ until: z.iso.datetime(), by: z.string() }).nullable(),
    silences: z.array(silenceSchema).describe('Those that have not ended.'),
    heartbeat: z.object({ lastSentAt: z.iso.datetime().nullable(), lastError: z.string().nullable() }).nullable(),
    isChecking: z.boolean().describe('Whether a runner has lately been through the findings.'),
    open: z.array(openAlertSchema).describe('Without those whose place another alert has taken.'),
  })
  .meta({ id: 'AlertStatus' });
export type AlertStatus = z.infer<typeof alertStatusSchema>;

const urlSchema = z
  .string()
  .max(2048, 'Use at most 2,048 characters.')
  .overwrite(unquote)
  .min(1, 'Enter the URL.')
  .refine((text) => /^https?:\/\//i.test(text), 'Begin the URL with https:// or http://.')
  .refine((text) => !/\s/.test(text), 'A URL holds no spaces or line breaks. Paste the URL alone.')
  .refine((text) => URL.canParse(text), 'This is not a valid URL.');

const typeSchema = z.string().trim().toLowerCase().pipe(z.enum(CHANNEL_TYPES));

export const createChannelSchema = z.strictObject({
  name: nameSchema,
  type: typeSchema.meta({ enum: CHANNEL_TYPES }),
  url: urlSchema,
});
export type CreateChannelRequest = z.infer<typeof createChannelSchema>;

export const updateChannelSchema = createChannelSchema.partial();
export type UpdateChannelRequest = z.infer<typeof updateChannelSchema>;

export const heartbeatSchema = z.strictObject({ url: urlSchema });

export const muteSchema = z.strictObject({
  minutes: z.int().min(1).max(LONGEST_MUTE_MINUTES, 'A mute can last 7 days at most.'),
});

export const updateThresholdsSchema = thresholdFieldsSchema.partial();
