import { z } from 'zod';
import { unquote } from '@/lib/model/pasted-text';
import { USE_ANOTHER_DATABASE, withCode, type Definition } from '@/lib/model/pipelines/destination-definition';
import { refuseWith } from '@/lib/model/sources/connection-request';
import type { TableName } from '@/lib/model/tables/table-name';

const viewSchema = z
  .object({
    type: z.literal('clickhouse'),
    url: z.string(),
    user: z.string(),
    database: z.string(),
  })
  .meta({ id: 'ClickhouseView' });

export type ClickhouseSettings = z.infer<typeof viewSchema> & { password: string };

function urlProblem(text: string): string | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    return "Enter the address of ClickHouse's HTTP interface, such as https://host:8443 or http://host:8123.";
  }
  const { username, password, pathname, search, hash } = new URL(text);
  if (username || password) return 'Leave the user and password out of the URL. They have fields of their own.';
  return pathname !== '/' || search || hash
    ? 'End the URL after the port. The database has a field of its own.'
    : undefined;
}

const fieldsSchema = z.strictObject({
  url: z
    .string()
    .max(2048)
    .overwrite((text) => (urlProblem(unquote(text)) ? unquote(text) : new URL(unquote(text)).origin))
    .superRefine(refuseWith(urlProblem)),
  user: z.string().overwrite(unquote).min(1, 'Enter the user.').max(255),
  password: z
    .string()
    .max(4096)
    .optional()
    .describe('Empty for none. Left out, a stored one is kept if the URL and the user stay the same.'),
  database: z
    .string()
    .overwrite(unquote)
    .min(1, 'Enter the database.')
    .max(63, 'Use at most 63 characters.')
    .regex(/^[\w-]*$/, 'Use only letters, digits, underscores and hyphens.')
    .refine((name) => !/^(system|information_schema)$/i.test(name), 'ClickHouse keeps that name for itself.'),
});

const requestSchema = fieldsSchema.partial().extend({ type: z.literal('clickhouse') });

/** The view of a table's current rows. */
export function viewName({ schema, name }: TableName): string {
  return `${schema}_${name}`;
}

export const clickhouse: Definition<ClickhouseSettings, typeof viewSchema, typeof requestSchema> = {
  type: 'clickhouse',
  name: 'ClickHouse',
  summary: 'A server for analytics at scale.',
  viewSchema,
  requestSchema,
  fields: {
    url: {
      label: 'URL',
      help: () => 'Of the HTTP interface, usually on port 8443 or 8123.',
      placeholder: 'https://host:8443',
      inputMode: 'url',
    },
    database: {
      label: 'Database',
      help: () => withCode`Made if missing. ${'public.orders'} becomes ${'public_orders'}.`,
    },
    user: { label: 'User', suggestion: 'default' },
    password: {
      label: 'Password',
      secret: {
        keptFor: ['url', 'user'],
        helpOnceChanged: 'The URL or user changed, so enter the password again, if there is one.',
      },
    },
  },
  formLayout: 'grid',
  // A column store takes a few large writes far better than many small ones.
  defaults: { batchWaitMs: 1000 },
  shortName: ({ database }) => database,
  formatAddress: ({ url, database }) => `${url.replace(/^https?:\/\//, '')}/${database}`,
  placeTable: ({ database }, table) => ({ schema: database, name: viewName(table) }),
  details: ({ url, database, user }) => ({
    URL: withCode`${url}`,
    Database: withCode`${database}`,
    User: withCode`${user}`,
    'What to query': withCode`Each table has a view of its current rows: ${'public.orders'} is ${`${database}.public_orders`}.`,
  }),
  describeTest: ({ url }, version) =>
    `ClickHouse ${version}, ${url.startsWith('https:') ? 'encrypted' : 'not encrypted'}.`,
  restart: {
    lead: 'Destination data is replaced.',
    detail:
      'Every row is written again. The old rows stay readable until the new copy takes their place in one step. Your views stay, and so do the columns and indexes that you added.',
  },
  advice: USE_ANOTHER_DATABASE,
};
