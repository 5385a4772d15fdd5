import { z } from 'zod';
import { causeSchema } from '../failure';
import { tableNameSchema } from '../tables/table-name';
import { walBudgetPlanSchema } from '../wal-budget/api';
import { connectionAddressSchema } from './connection';
import { walRateSchema } from './retention-advice';
import { sampleIntervalSchema } from './sampling';

export const sourceSchema = z
  .object({
    ...connectionAddressSchema.shape,
    id: z.string(),
    name: z.string(),
    reachable: z.boolean().nullable().describe('Null in a list, while its answer is overdue.'),
    error: causeSchema.nullable(),
    serverVersion: z.string().nullable(),
    walLevel: z.string().nullable(),
    sampleIntervalSeconds: sampleIntervalSchema,
    restingSince: z.iso
      .datetime()
      .nullable()
      .describe('The time of the sample that lists go by while the source rests. Null when it is read live.'),
    pipelineCount: z.number(),
    isSample: z.boolean(),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'Source' });
export type Source = z.infer<typeof sourceSchema>;

export const checkSchema = z
  .object({
    code: z.string(),
    severity: z.enum(['blocking', 'warning']),
    message: z.string(),
    fix: z.string().describe('The step that cures it, in words.'),
    sql: z.string().optional().describe('The same as SQL, where there is some.'),
    tables: z
      .array(tableNameSchema)
      .optional()
      .describe('Every table that would lose rows or be held up, where the message names only the first few.'),
    columns: z
      .array(z.string())
      .optional()
      .describe('Every column concerned, where the message names only the first few.'),
    extensions: z.array(z.string()).optional().describe('The extensions that `createExtensions` would create.'),
  })
  .meta({ id: 'Check' });
export type Check = z.infer<typeof checkSchema>;

export const connectionTestResultSchema = z
  .object({
    serverVersion: z.string(),
    walLevel: z.string(),
    encrypted: z.boolean(),
    verified: z.boolean().describe("Whether the server's certificate was checked."),
    hosts: z
      .array(
        z.object({
          host: z.string(),
          port: z.number(),
          role: z.enum(['primary', 'standby']).nullable().describe('Null where it could not be asked.'),
          problem: z.string().nullable().describe('Why not, as in "db2:5432 refused the connection".'),
          isUsed: z.boolean(),
        }),
      )
      .describe(
        'How each of several hosts stands, and empty for a lone one. The other fields are about the one that is used.',
      ),
    checks: z
      .array(checkSchema)
      .describe('For a source, what would stop any pipeline from reading it. It can be watched all the same.'),
  })
  .meta({ id: 'ConnectionTest' });
export type ConnectionTest = z.infer<typeof connectionTestResultSchema>;

export const sourceTableSchema = z
  .object({
    ...tableNameSchema.shape,
    sizeBytes: z.number(),
    rowsEstimated: z.number().nullable(),
    hasReplicaIdentity: z
      .boolean()
      .describe("Without one, publishing the table would make the application's updates and deletes fail."),
    isPartitioned: z.boolean(),
  })
  .meta({ id: 'SourceTable' });
export type SourceTable = z.infer<typeof sourceTableSchema>;

export const publicationSchema = z
  .object({
    name: z.string(),
    allTables: z.boolean(),
    operations: z.array(z.enum(['insert', 'update', 'delete', 'truncate'])),
    tables: z.array(z.object({ ...tableNameSchema.shape, sizeBytes: z.number() })),
  })
  .meta({ id: 'Publication' });
export type Publication = z.infer<typeof publicationSchema>;

export const retentionAdviceSchema = z
  .object({
    recommendedBytes: z.number(),
    currentBytes: z.union([z.number(), z.literal('unlimited')]).describe("The source's max_slot_wal_keep_size."),
    mostRetainedBytes: z.number().describe('By any slot of the server, now.'),
    largestTableBytes: z.number().describe('Of the tables to copy.'),
    walRate: walRateSchema.nullable().describe('Null on a server too new to have been measured.'),
    sql: z.string(),
  })
  .meta({ id: 'RetentionAdvice' });
export type RetentionAdvice = z.infer<typeof retentionAdviceSchema>;

export const preflightResultSchema = z
  .object({
    checks: z.array(checkSchema),
    copyBytes: z.number(),
    tableCount: z.number(),
    retention: retentionAdviceSchema.nullable().describe('Null where the source could not be read.'),
    walBudget: walBudgetPlanSchema,
  })
  .meta({ id: 'Preflight' });
export type Preflight = z.infer<typeof preflightResultSchema>;
