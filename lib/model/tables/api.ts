import { z } from 'zod';
import { logEntrySchema } from '../monitoring/logs-api';
import { checkRange, RANGE_FIELDS } from '../monitoring/time-range';
import { tableChangesSchema } from '../monitoring/workload-api';
import { pipelineSummarySchema, pipelineTableSchema, slotSchema } from '../pipelines/api';
import { tableVerdictSchema } from '../verification/verdict';
import { tableIndexSchema } from './table-index';
import { tableNameSchema } from './table-name';

export const tableDetailQuerySchema = tableNameSchema.extend(RANGE_FIELDS).superRefine(checkRange);
export type TableDetailQuery = z.infer<typeof tableDetailQuerySchema>;

const absenceSchema = z
  .discriminatedUnion('reason', [
    z.object({ reason: z.literal('renamed'), at: z.iso.datetime(), to: tableNameSchema }),
    z.object({ reason: z.literal('left'), at: z.iso.datetime() }),
    z.object({ reason: z.literal('unknown'), similar: z.array(tableNameSchema) }),
  ])
  .meta({ id: 'TableAbsence', description: 'Why the pipeline has no table of this name.' });
export type TableAbsence = z.infer<typeof absenceSchema>;

const slotUseSchema = z.object({
  kind: z.enum(['main', 'table_sync']),
  slot: slotSchema,
  otherCount: z.number().describe('How many other tables rely on the same slot.'),
  others: z.array(tableNameSchema).describe('The first few of them.'),
});
export type SlotUse = z.infer<typeof slotUseSchema>;

/** What a table's page shows to anyone who can open it, by a support link too. */
const tableOverviewSchema = z.object({
  table: pipelineTableSchema.nullable().describe('Null if the pipeline has no such table, and `absence` says why.'),
  absence: absenceSchema.nullable(),
  slotUse: slotUseSchema.nullable().describe('Null while no slot keeps changes for it.'),
  differs: z.boolean().describe('By the latest verification that compared its present copy.'),
  schemaChanges: z.array(logEntrySchema).describe('The latest, with whatever else called for a repair or a new copy.'),
  logs: z.array(logEntrySchema).describe('The latest within the range, under its former names too.'),
});
export type TableOverview = z.infer<typeof tableOverviewSchema>;

const pastVerdictSchema = tableVerdictSchema
  .pick({ result: true, reason: true, sourceRows: true, destinationRows: true })
  .extend({ verificationId: z.string(), startedAt: z.iso.datetime() });
export type PastVerdict = z.infer<typeof pastVerdictSchema>;

export const tableDetailSchema = tableOverviewSchema
  .extend({
    verifications: z.array(pastVerdictSchema).describe('The latest, newest first.'),
    indexes: z
      .array(tableIndexSchema)
      .nullable()
      .describe('As last reported. Null until then, and where none are carried over.'),
    destinationName: tableNameSchema,
    historyName: tableNameSchema.optional().describe('At the destination, for a table that keeps history.'),
    query: z
      .string()
      .nullable()
      .describe("Selects some of its rows, in the destination's own SQL. Null for a webhook."),
  })
  .meta({ id: 'TableDetail' });
export type TableDetail = z.infer<typeof tableDetailSchema>;

export const supportTableSchema = tableOverviewSchema
  .extend({
    pipeline: pipelineSummarySchema.pick({ id: true, name: true, state: true, createdAt: true }),
    changes: tableChangesSchema.nullable(),
  })
  .meta({ id: 'SupportTable' });
export type SupportTable = z.infer<typeof supportTableSchema>;

const columnSchema = z.object({ name: z.string(), type: z.string() });

export const sourceColumnsSchema = z
  .object({
    columns: z
      .array(columnSchema.extend({ isKey: z.boolean(), isPublished: z.boolean() }))
      .nullable()
      .describe('Null if the source has no such table.'),
    rowFilter: z.string().nullable().describe('It may quote row values, so its text needs the operator role.'),
  })
  .meta({ id: 'SourceTableColumns' });
export type SourceColumns = z.infer<typeof sourceColumnsSchema>;

export const destinationColumnsSchema = z
  .object({
    columns: z
      .array(columnSchema.extend({ note: z.string().optional().describe('What a column that Tailrace adds is for.') }))
      .nullable()
      .describe("As the destination's catalog has them now. Null if it has no such table."),
    ignoresCase: z.boolean().describe('Whether names that differ only in the case of the letters A to Z are the same.'),
  })
  .meta({ id: 'DestinationTableColumns' });
export type DestinationColumns = z.infer<typeof destinationColumnsSchema>;
