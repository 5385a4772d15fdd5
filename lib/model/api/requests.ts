import { z } from 'zod';
import { purposeSchema } from '../moves/purpose';
import { destinationSchema } from '../pipelines/destinations-api';
import { settingsSchema } from '../pipelines/settings';
import { rulesSchema } from '../rules/rules';
import { atMostOneForm, connectionShape, exactlyOneForm, identifier, ONE_FORM } from '../sources/connection-request';
import { sampleIntervalSchema } from '../sources/sampling';
import { tableNameSchema } from '../tables/table-name';

export const MAX_TABLES = 20_000;
/** A pipeline's request may list that many tables, each with a rule. */
export const MAX_PIPELINE_MB = 16;
export const OPERATIONS = ['insert', 'update', 'delete', 'truncate'] as const;

const idSchema = z.string().trim().min(1).max(64);
const tablesSchema = z.array(tableNameSchema).min(1, 'Choose at least one table.').max(MAX_TABLES);

export const nameSchema = z
  .string()
  .trim()
  .min(1, 'Enter a name.')
  .max(100, 'Use at most 100 characters.')
  .refine((name) => !/\p{Cc}/u.test(name), 'A name is one line of text.');

export const createSourceSchema = z
  .strictObject({ name: nameSchema, sampleIntervalSeconds: sampleIntervalSchema.optional(), ...connectionShape })
  .refine(exactlyOneForm, ONE_FORM);
export type CreateSourceRequest = z.infer<typeof createSourceSchema>;

export const updateSourceSchema = z
  .strictObject({
    name: nameSchema.optional(),
    sampleIntervalSeconds: sampleIntervalSchema.optional(),
    ...connectionShape,
  })
  .refine(atMostOneForm, ONE_FORM);
export type UpdateSourceRequest = z.infer<typeof updateSourceSchema>;

export const connectionTestSchema = z
  .strictObject({
    ...connectionShape,
    side: z.enum(['source', 'destination']),
    sourceId: idSchema.optional(),
    pipelineId: idSchema.optional(),
  })
  // A source that is named with no connection is tested as it is stored.
  .refine((test) => (test.side === 'source' && test.sourceId ? atMostOneForm(test) : exactlyOneForm(test)), ONE_FORM);
export type ConnectionTestRequest = z.infer<typeof connectionTestSchema>;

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
  purpose: purposeSchema
    .optional()
    .describe(`${purposeSchema.description ?? ''} The default is \`report\`, and it cannot be changed later.`),
  settings: settingsSchema.partial().optional(),
  rules: rulesSchema.optional(),
  replaceExistingTables: z
    .union([z.boolean(), z.array(tableNameSchema).max(MAX_TABLES)])
    .optional()
    .describe(
      'Agrees to replace the rows of destination tables that exist: those of the check `destination_tables_exist`, or with true all that are there now.',
    ),
  createExtensions: z
    .union([z.boolean(), z.array(z.string().trim().max(63)).max(100)])
    .optional()
    .describe(
      'Agrees to create extensions at a Postgres destination, as the request is carried out: some of those of the check `destination_extension_missing`, or with true all of them.',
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
  label: z
    .string()
    .trim()
    .max(100, 'Use at most 100 characters.')
    .refine((label) => !/\p{Cc}/u.test(label), 'A label is one line of text.')
    .optional()
    .describe('Who or what it is for, to tell it from other links.'),
  expiresInHours: z
    .number()
    .positive()
    .max(90 * 24, 'A link can last 90 days at most.')
    .optional(),
});
export type CreateShareRequest = z.infer<typeof createShareSchema>;

export const sampleTroubleSchema = z.strictObject({ wanted: z.boolean() });

export const sessionSchema = z.strictObject({ token: z.string().trim().min(1, 'Enter a token.').max(2048) });
