import { z } from 'zod';
import { clickhouseFieldsSchema, duckdbNameSchema, maxStagedBytesSchema } from '../pipelines/destinations-api';
import { settingsSchema } from '../pipelines/settings';
import { certificateProblem } from '../sources/ca-certificate';
import { SSL_MODES } from '../sources/connection';
import { hostProblem, normalizeHost, parseConnectionString } from '../sources/connection-string';
import { tableNameSchema } from '../tables/table-name';

export const MAX_TABLES = 20_000;
const MAX_IDENTIFIER_BYTES = 63;
export const OPERATIONS = ['insert', 'update', 'delete', 'truncate'] as const;

const idSchema = z.string().trim().min(1).max(64);
const tablesSchema = z.array(tableNameSchema).min(1, 'Choose at least one table.').max(MAX_TABLES);

export function identifier(what: string): z.ZodString {
  return z
    .string()
    .trim()
    .min(1, `Enter the ${what}.`)
    .refine((text) => new TextEncoder().encode(text).length <= MAX_IDENTIFIER_BYTES, 'Use at most 63 bytes.');
}

export const nameSchema = z
  .string()
  .trim()
  .min(1, 'Enter a name.')
  .max(100, 'Use at most 100 characters.')
  .refine((name) => !/\p{Cc}/u.test(name), 'A name is one line of text.');

export const connectionStringSchema = z.string().superRefine((text, context) => {
  // Whether there is a certificate to stand for a file that the string names is seen later, with the stored one.
  const parsed = parseConnectionString(text, { hasCaCertificate: true });
  if (!parsed.ok) context.addIssue({ code: 'custom', message: parsed.message });
});

export const caCertificateSchema = z
  .string()
  .trim()
  .max(500_000, 'Paste at most 500,000 characters.')
  .superRefine((text, context) => {
    const message = certificateProblem(text);
    if (message) context.addIssue({ code: 'custom', message });
  });

const PORT_MESSAGE = 'The port must be a number from 1 to 65535.';

export const connectionFieldsSchema = z.strictObject({
  host: z
    .string()
    .max(255)
    .overwrite(normalizeHost)
    .superRefine((host, context) => {
      const message = hostProblem(host);
      if (message) context.addIssue({ code: 'custom', message });
    }),
  port: z.int(PORT_MESSAGE).min(1, PORT_MESSAGE).max(65_535, PORT_MESSAGE).optional(),
  database: identifier('database'),
  user: z.string().trim().min(1, 'Enter the user.').max(255),
  password: z.string().max(4096).optional(),
  sslMode: z.enum(SSL_MODES).optional(),
  caCertificate: caCertificateSchema.optional(),
});

const connectionShape = {
  connectionString: connectionStringSchema.optional(),
  connection: connectionFieldsSchema.optional(),
  caCertificate: caCertificateSchema.optional(),
};

export interface ConnectionRequest {
  connectionString?: string;
  connection?: z.infer<typeof connectionFieldsSchema>;
  /** Beside either form, or alone in an edit. An empty one removes the stored one. */
  caCertificate?: string;
}

function atMostOneForm({ connectionString, connection }: ConnectionRequest): boolean {
  return connectionString === undefined || connection === undefined;
}

function exactlyOneForm({ connectionString, connection }: ConnectionRequest): boolean {
  return (connectionString === undefined) !== (connection === undefined);
}

const ONE_FORM = { path: ['connectionString'], message: 'Give either connectionString or connection.' };

export const createSourceSchema = z
  .strictObject({ name: nameSchema, ...connectionShape })
  .refine(exactlyOneForm, ONE_FORM);
export type CreateSourceRequest = z.infer<typeof createSourceSchema>;

export const updateSourceSchema = z
  .strictObject({ name: nameSchema.optional(), ...connectionShape })
  .refine(atMostOneForm, ONE_FORM);
export type UpdateSourceRequest = z.infer<typeof updateSourceSchema>;

export const connectionTestSchema = z
  .strictObject({
    ...connectionShape,
    side: z.enum(['source', 'destination']),
    sourceId: idSchema.optional(),
    pipelineId: idSchema.optional(),
  })
  .refine(exactlyOneForm, ONE_FORM);
export type ConnectionTestRequest = z.infer<typeof connectionTestSchema>;

export const schemaPrefixSchema = z
  .string()
  .trim()
  .max(32, 'Use at most 32 characters.')
  .regex(/^\w*$/, 'Use only letters, digits and underscores.')
  .refine((prefix) => !prefix.startsWith('pg_'), 'Postgres keeps names that begin with pg_ for itself.');

/** What it leaves out stands for what the pipeline already has. */
export const destinationSchema = z.discriminatedUnion('type', [
  z
    .strictObject({ type: z.literal('postgres'), ...connectionShape, schemaPrefix: schemaPrefixSchema.optional() })
    .refine(atMostOneForm, ONE_FORM),
  z.strictObject({
    type: z.literal('duckdb'),
    database: duckdbNameSchema.optional(),
    maxStagedBytes: maxStagedBytesSchema.optional(),
  }),
  clickhouseFieldsSchema.partial().extend({ type: z.literal('clickhouse') }),
]);
export type DestinationRequest = z.infer<typeof destinationSchema>;

export const destinationTestSchema = z.strictObject({
  destination: destinationSchema,
  pipelineId: idSchema.optional(),
});
export type DestinationTestRequest = z.infer<typeof destinationTestSchema>;

export const createPipelineSchema = z.strictObject({
  name: nameSchema,
  sourceId: idSchema,
  publication: identifier("publication's name"),
  destination: destinationSchema,
  settings: settingsSchema.partial().optional(),
  replaceExistingTables: z
    .union([z.boolean(), z.array(tableNameSchema).max(MAX_TABLES)])
    .optional()
    .describe(
      'Agrees to replace the rows of destination tables that exist: those of the check `destination_tables_exist`, or with true all that are there now.',
    ),
});
export type CreatePipelineRequest = z.infer<typeof createPipelineSchema>;

export const updatePipelineSchema = createPipelineSchema.partial().extend({ start: z.boolean().optional() });
export type UpdatePipelineRequest = z.infer<typeof updatePipelineSchema>;

export const preflightSchema = createPipelineSchema.extend({
  name: z.string().max(1000).optional(),
  pipelineId: idSchema.optional(),
});
export type PreflightRequest = z.infer<typeof preflightSchema>;

export const restartScopeSchema = z.discriminatedUnion('scope', [
  // Strict, so that a list of tables sent with the wrong scope cannot restart them all.
  z.strictObject({ scope: z.enum(['all', 'failed']) }),
  z.strictObject({ scope: z.literal('tables'), tables: tablesSchema }),
]);

export const tableSelectionSchema = z.strictObject({ tables: tablesSchema });

export const createShareSchema = z.strictObject({
  expiresInHours: z
    .number()
    .positive()
    .max(90 * 24, 'A link can last 90 days at most.')
    .optional(),
});
export type CreateShareRequest = z.infer<typeof createShareSchema>;

export const sampleTroubleSchema = z.strictObject({ wanted: z.boolean() });

export const sessionSchema = z.strictObject({ token: z.string().trim().min(1, 'Enter a token.').max(2048) });
