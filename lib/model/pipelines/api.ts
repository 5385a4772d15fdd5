import { z } from 'zod';
import { cascadeStatusSchema, failureSchema } from '../api/parts';
import { PIPELINE_STATES, SLOT_STATUSES, TABLE_STATES } from '../states';
import { tableNameSchema, type TableName } from '../tables/table-name';
import { destinationViewSchema } from './destinations-api';
import { settingsSchema } from './settings';

export const slotSchema = z
  .object({
    name: z.string(),
    status: z.enum(SLOT_STATUSES),
    connected: z.boolean().nullable(),
    waitingToSyncBytes: z.number().nullable(),
    retainedBytes: z.number().nullable(),
    walRetentionRemainingBytes: z
      .union([z.number(), z.literal('unlimited')])
      .nullable()
      .describe('Never negative; null when lost.'),
    lastCheckInMs: z.number().nullable(),
    lagMs: z.number().nullable().describe('The age of the oldest sampled WAL position that is not yet confirmed.'),
    isLagLowerBound: z
      .boolean()
      .optional()
      .describe('True when that WAL was written while nothing was sampling, so that the lag is at least `lagMs`.'),
    lostInMs: z
      .number()
      .nullable()
      .describe(
        'When the slot becomes Unreserved at the fastest recent rate, so it errs early; null unless its retention is running out.',
      ),
    caughtUpInMs: z
      .number()
      .nullable()
      .describe('When its lag is worked off at the recent rate; null unless that is shrinking.'),
  })
  .meta({ id: 'Slot', description: 'Null, in every field, means unknown or not applicable.' });
export type Slot = z.infer<typeof slotSchema>;

export const findingSchema = z
  .object({
    code: z.string(),
    severity: z.enum(['info', 'warning', 'critical']),
    title: z.string().describe('The verdict in a few words.'),
    message: z.string().describe('The evidence. Holds no credentials or row values.'),
    nextStep: z.string().describe('Where it gives SQL to run, that follows the first blank line.'),
    pipelineId: z.string().nullable(),
    sourceId: z.string(),
    slot: z.string().nullable(),
    replica: z.string().optional().describe("The standby's ID, in a finding about one."),
  })
  .meta({ id: 'Finding' });
export type Finding = z.infer<typeof findingSchema>;

export const copyProgressSchema = z
  .object({
    rowsCopied: z.number(),
    rowsEstimated: z.number().nullable().describe("The planner's estimate; null for a table that was never analysed."),
    bytesCopied: z.number(),
    startedAt: z.iso.datetime(),
    remainingMs: z.number().nullable(),
  })
  .meta({ id: 'CopyProgress' });
export type CopyProgress = z.infer<typeof copyProgressSchema>;

export const pipelineTableSchema = z
  .object({
    ...tableNameSchema.shape,
    state: z.enum(TABLE_STATES),
    isPaused: z.boolean().describe('An operator paused it and has not resumed it, whatever its state.'),
    error: failureSchema.nullable(),
    slot: slotSchema.nullable().describe('The table-sync slot, while there is one.'),
    copy: copyProgressSchema.nullable(),
    needsCopy: z
      .boolean()
      .describe(
        'It cannot catch up from the WAL, as after its slot was lost, and is copied when it is next worked on.',
      ),
    inserts: z.number().describe('Changes applied since the pipeline was created.'),
    updates: z.number(),
    deletes: z.number(),
    lastChangeAt: z.iso.datetime().nullable(),
    sizeBytes: z.number().nullable().describe('On the source, without indexes.'),
    inInitialSync: z
      .boolean()
      .describe(
        'Whether its latest load copied the existing rows; before any load, whether the first will. If not, it holds new changes only.',
      ),
  })
  .meta({ id: 'PipelineTable' });
export type PipelineTable = z.infer<typeof pipelineTableSchema>;

export const pipelineCascadeSchema = z
  .object({
    ...cascadeStatusSchema.omit({ answeredRequest: true }).shape,
    isRequested: z.boolean().describe('Cascade now was pressed, and no run has followed yet.'),
  })
  .meta({ id: 'PipelineCascade' });
export type PipelineCascade = z.infer<typeof pipelineCascadeSchema>;

export const pipelineSummarySchema = z
  .object({
    id: z.string(),
    name: z.string(),
    state: z.enum(PIPELINE_STATES),
    error: failureSchema.nullable().describe('Why it is Failed, or why it was left Stopped.'),
    sourceId: z.string(),
    sourceName: z.string(),
    publication: z.string(),
    destination: destinationViewSchema,
    settings: settingsSchema,
    slot: slotSchema,
    caughtUp: z.boolean().nullable().describe('Null while the slot cannot be read.'),
    cascade: pipelineCascadeSchema
      .nullable()
      .describe('As last reported. Null for a destination with no cascade, and before the first start.'),
    findings: z.array(findingSchema),
    tableCounts: z.record(z.enum(TABLE_STATES), z.number()),
    lagSparkline: z
      .array(z.number().nullable())
      .describe('Waiting to sync over the last 15 minutes, oldest first; null where nothing was sampled.'),
    isSample: z.boolean(),
    createdAt: z.iso.datetime(),
    observedAt: z.iso.datetime().describe('When the server made this answer.'),
  })
  .meta({ id: 'PipelineSummary' });
export type PipelineSummary = z.infer<typeof pipelineSummarySchema>;

export const pipelineSchema = z
  .object({
    ...pipelineSummarySchema.shape,
    tables: z.array(pipelineTableSchema).describe('The tables now published, those needing attention first.'),
  })
  .meta({ id: 'Pipeline' });
export type Pipeline = z.infer<typeof pipelineSchema>;

export const tablePageSchema = z
  .object({
    tables: z.array(pipelineTableSchema),
    total: z.number().describe('How many tables match the filter.'),
  })
  .meta({ id: 'TablePage' });
export type TablePage = z.infer<typeof tablePageSchema>;

export const chosenTablesSchema = z.object({ tables: z.array(tableNameSchema) });

export type RestartScope = { scope: 'all' | 'failed' } | { scope: 'tables'; tables: TableName[] };

export const restartEstimateSchema = z
  .object({
    tables: z.array(
      z.object({
        ...tableNameSchema.shape,
        sizeBytes: z.number().nullable(),
        endsUpEmpty: z.boolean(),
        staysPaused: z.boolean().describe('It is copied only once it is resumed, and so is left out of the figures.'),
      }),
    ),
    resumedTables: z.array(tableNameSchema).describe('Paused tables that the request names, and so resumes.'),
    interruptedCopies: z.array(tableNameSchema).describe('Unfinished copies of other tables, which would start over.'),
    copyBytes: z.number(),
    durationMs: z.number(),
    durationBasis: z
      .enum(['measured', 'assumed'])
      .describe("Whether the duration comes from this pipeline's own copies or from an assumed 10 MiB/s."),
    cost: z.number().nullable().describe("At the operator's own rate; null when none is set."),
    startsPipeline: z.boolean(),
  })
  .meta({ id: 'RestartEstimate', description: 'What restarting tables, or recreating the slot, would do.' });
export type RestartEstimate = z.infer<typeof restartEstimateSchema>;

export const leftoverSlotsSchema = z
  .object({
    pipelineId: z.string(),
    pipelineName: z.string(),
    sourceId: z.string(),
    sourceName: z.string(),
    slots: z.array(z.string()),
    dropSql: z.string(),
    lastError: z.string().nullable(),
    isSourceDeleted: z.boolean().describe('Tailrace then tries no more, until that database is connected again.'),
    deletedAt: z.iso.datetime(),
  })
  .meta({ id: 'LeftoverSlots', description: 'The slots of a deleted pipeline that are still on its source.' });
export type LeftoverSlots = z.infer<typeof leftoverSlotsSchema>;

export const attentionSchema = z
  .object({
    findings: z.array(findingSchema),
    leftovers: z.array(leftoverSlotsSchema),
  })
  .meta({ id: 'Attention', description: 'What needs attention across all sources, worst first.' });
export type Attention = z.infer<typeof attentionSchema>;
