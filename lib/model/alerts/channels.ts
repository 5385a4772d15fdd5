import { z } from 'zod';
import { nameSchema } from '../api/requests';
import { CHANNEL_TYPES, channelFieldsSchema } from './channel-kinds';

export const MOST_CHANNELS = 20;
export const SEVERITIES = ['critical', 'warning', 'info'] as const;

/** The fields of any kind that are no secret. */
export const channelSettingsSchema = channelFieldsSchema
  .omit({ url: true, signingSecret: true, password: true, routingKey: true })
  .extend({ to: z.array(z.string()) })
  .partial();
export type ChannelSettings = z.infer<typeof channelSettingsSchema>;

export const alertChannelSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    type: z.enum(CHANNEL_TYPES),
    ...channelSettingsSchema.shape,
    severities: z.array(z.enum(SEVERITIES)),
    pipelineIds: z.array(z.string()).nullable().describe('Null for all. Empty once those chosen have been deleted.'),
    pipelineNames: z.array(z.string()).describe('Of the chosen pipelines, in alphabetical order.'),
    sourceIds: z.array(z.string()).describe('The sources of the chosen pipelines, whose own alerts it gets too.'),
    isSigned: z.boolean(),
    createdAt: z.iso.datetime(),
    lastDeliveredAt: z.iso.datetime().nullable().describe('To its present receiver.'),
    lastError: z.string().nullable().describe('Why the last attempt failed. Null once one succeeds.'),
    waitingCount: z.number(),
    nextAttemptAt: z.iso.datetime().nullable(),
  })
  .meta({ id: 'AlertChannel' });
export type AlertChannel = z.infer<typeof alertChannelSchema>;

export const savedChannelSchema = alertChannelSchema.extend({
  signingSecret: z.string().optional().describe('Where this request made one. It is never shown again.'),
});
export type SavedChannel = z.infer<typeof savedChannelSchema>;

const wordSchema = z.string().trim().toLowerCase();

/** Which of the kinds' fields belong and are needed is for `resolveFields` to say, as an edit may leave out the type. */
export const createChannelSchema = z.strictObject({
  name: nameSchema,
  type: wordSchema.pipe(z.enum(CHANNEL_TYPES)).meta({ enum: CHANNEL_TYPES }),
  ...channelFieldsSchema.partial().shape,
  severities: z
    .array(wordSchema.pipe(z.enum(SEVERITIES)).meta({ enum: SEVERITIES }))
    .min(1, 'Choose at least one severity.')
    .optional()
    .describe('All, by default.'),
  pipelineIds: z
    .array(z.string().trim().max(64))
    .max(1000)
    .nullable()
    .optional()
    .describe('Null, the default, is all of them, also those made later. An empty list is none.'),
});
export type CreateChannelRequest = z.infer<typeof createChannelSchema>;

export const updateChannelSchema = createChannelSchema.partial();
export type UpdateChannelRequest = z.infer<typeof updateChannelSchema>;
