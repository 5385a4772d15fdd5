import { z } from 'zod';
import { signingSecretSchema, urlSchema, generateSigningSecret } from '@/lib/model/api/outbound';
import { formatBytes } from '@/lib/model/format';
import { USE_ANOTHER_DATABASE, withCode, type Definition } from '@/lib/model/pipelines/destination-definition';

const MIB = 1024 ** 2;

// A URL is often a credential, so the view has no part of it.
const viewSchema = z.object({ type: z.literal('webhook'), maxRequestBytes: z.number() }).meta({ id: 'WebhookView' });

export type WebhookSettings = z.infer<typeof viewSchema> & { url: string; signingSecret: string };

const requestSchema = z.strictObject({
  type: z.literal('webhook'),
  url: urlSchema.optional().describe('Never shown again. Left out, a stored one is kept.'),
  signingSecret: signingSecretSchema
    .optional()
    .describe('Never shown again. Left out, a stored one is kept, or else a random one is used.'),
  maxRequestBytes: z
    .int()
    .min(10 * 1024, 'Allow at least 0.01 MB.')
    .max(16 * MIB, 'Allow at most 16 MB.')
    .optional(),
});

export const webhook: Definition<WebhookSettings, typeof viewSchema, typeof requestSchema> = {
  type: 'webhook',
  name: 'Webhook',
  summary: 'Every change, as JSON over HTTP.',
  viewSchema,
  requestSchema,
  fields: {
    url: { label: 'URL', placeholder: 'https://example.com/changes', secret: { keptFor: [], isRequired: true } },
    signingSecret: {
      label: 'Signing secret',
      placeholder: 'whsec_…',
      help: () => 'With it, your receiver can check that a request is from this pipeline.',
      secret: { keptFor: [], generate: generateSigningSecret },
    },
    maxRequestBytes: {
      label: 'Largest request',
      help: () => 'A larger row is sent whole, in a request of its own.',
      default: MIB,
      isSize: true,
    },
  },
  formLayout: 'grid',
  defaults: {},
  keepsNoRows: true,
  shortName: () => 'receiver',
  formatAddress: () => 'HTTP receiver',
  placeTable: (_, { schema, name }) => ({ schema, name }),
  details: ({ maxRequestBytes }) => ({
    URL: 'Stored encrypted, and not shown',
    Signature: withCode`Standard Webhooks, in the header ${'webhook-signature'}`,
    'Largest request': formatBytes(maxRequestBytes),
  }),
  describeTest: () => 'The receiver accepted a signed request with no events in it.',
  restart: {
    lead: 'Every row is sent again.',
    detail:
      'The receiver first gets a truncate event for each table, then its rows, then its changes. Changes that were still waiting are not sent singly, as the rows hold their result.',
  },
  advice: USE_ANOTHER_DATABASE,
};
