import { z } from 'zod';
import { failureSchema } from '../failure';
import { purposeSchema } from '../moves/purpose';
import { appliedRulesSchema, rulesSchema } from '../rules/rules';
import { idleSlotLimitSchema } from '../sources/idle-slot-limit';
import { PIPELINE_STATES, SLOT_STATUSES, TABLE_STATES } from '../states';
import type { Differences, FinishedRepair } from '../tables/load';
import { tableNameSchema, type TableName } from '../tables/table-name';
import { walBudgetUseSchema } from '../wal-budget/api';
import { cascadeStatusSchema } from './cascade';
import { destinationLockSchema } from './destination-lock';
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
        'When the slot becomes Unreserved, or passes a WAL budget that is enforced, at the fastest recent rate, so it errs early; null unless one of those is running out.',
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
    tables: z.array(tableNameSchema).optional().describe("Those of the pipeline's tables that the message names."),
    raiseBudgetToBytes: z
      .number()
      .optional()
      .describe("A figure for the pipeline's `maxWalBytes`, where its WAL budget is what puts the slot at risk."),
  })
  .meta({ id: 'Finding' });
export type Finding = z.infer<typeof findingSchema>;

const loadMethodSchema = z
  .enum(['copy', 'repair'])
  .describe('A copy sends every row. A repair compares hashes, and sends the rows that differ.');

const differencesSchema = z.object({
  added: z.number(),
  changed: z.number(),
  removed: z.number(),
  kept: z.number().describe('Rows that only the destination has, left there because deletes are not published.'),
}) satisfies z.ZodType<Differences>;

export const copyProgressSchema = z
  .object({
    method: loadMethodSchema,
    step: z
      .enum(['reading', 'replaying'])
      .describe('`replaying` once all rows are read, while the changes that were made meanwhile are applied.'),
    resumes: z
      .enum(['anywhere', 'by_partition', 'never'])
      .describe('Where it goes on after an interruption. Only a table with a usable key resumes anywhere.'),
    rowsCopied: z.number().describe('In a repair, the rows compared.'),
    rowsEstimated: z.number().nullable().describe("The planner's estimate; null for a table that was never analysed."),
    bytesCopied: z.number().describe('Of the rows that were sent.'),
    differences: differencesSchema.nullable().describe('What a repair has found so far. Null for a copy.'),
    startedAt: z.iso.datetime().describe('When it began at the first row, however often it has resumed since.'),
    rowsPerSecond: z.number().nullable().describe('The recent rate. Null while it waits, and until it is measured.'),
    remainingMs: z.number().nullable().describe('At that rate.'),
  })
  .meta({
    id: 'CopyProgress',
    description:
      'An unfinished copy or repair. It stays while the table is paused or failing, or the pipeline stopped.',
  });
export type CopyProgress = z.infer<typeof copyProgressSchema>;

export const finishedRepairSchema = z
  .object({
    ...differencesSchema.shape,
    rowsCompared: z.number(),
    bytesSent: z.number(),
    durationMs: z.number(),
    finishedAt: z.iso.datetime(),
  })
  .meta({ id: 'FinishedRepair' }) satisfies z.ZodType<FinishedRepair>;

export const pipelineTableSchema = z
  .object({
    ...tableNameSchema.shape,
    state: z.enum(TABLE_STATES).describe('`copying` during a repair too, which `copy.method` tells apart.'),
    isPaused: z.boolean().describe('An operator paused it and has not resumed it, whatever its state.'),
    error: failureSchema.nullable(),
    slot: slotSchema.nullable().describe('The table-sync slot, while there is one.'),
    copy: copyProgressSchema.nullable(),
    needsCopy: z
      .boolean()
      .describe(
        'It cannot catch up from the WAL, as after its slot was lost, and is copied or repaired when it is next worked on.',
      ),
    isRepairable: z.boolean().describe('Whether a repair could be tried. If not, asking for one leads to a copy.'),
    lastRepair: finishedRepairSchema.nullable(),
    loadStarts: z
      .number()
      .describe('How often the copy or repair of a large table, or its last step, has begun since one last finished.'),
    snapshotSince: z.iso
      .datetime()
      .nullable()
      .describe('Since when it has been read under one snapshot, for want of a usable key.'),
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
    rules: appliedRulesSchema.optional().describe('Absent where no rule touches it.'),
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
    purpose: purposeSchema,
    state: z.enum(PIPELINE_STATES),
    error: failureSchema.nullable().describe('Why it is Failed, or why it was left Stopped.'),
    sourceId: z.string(),
    sourceName: z.string(),
    publication: z.string(),
    destination: destinationViewSchema,
    settings: settingsSchema,
    slot: slotSchema,
    walBudget: walBudgetUseSchema,
    idleSlotLimit: idleSlotLimitSchema.nullable(),
    caughtUp: z.boolean().nullable().describe('Null while the slot cannot be read.'),
    cascade: pipelineCascadeSchema
      .nullable()
      .describe('As last reported. Null for a destination with no cascade, and before the first start.'),
    locks: z.array(destinationLockSchema).describe("Those that are holding up a write, or a table's retries."),
    findings: z.array(findingSchema),
    tableCounts: z.record(z.enum(TABLE_STATES), z.number()),
    repairingCount: z.number().describe('How many of the tables that count as `copying` are being repaired.'),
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
    rules: rulesSchema,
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
        method: loadMethodSchema,
        endsUpEmpty: z.boolean(),
        keep: appliedRulesSchema.shape.keep.optional().describe('What is kept by a rule is never erased.'),
        staysPaused: z.boolean().describe('It is read only once it is resumed, and so is left out of the figures.'),
      }),
    ),
    resumedTables: z.array(tableNameSchema).describe('Paused tables that the request names, and so resumes.'),
    interruptedCopies: z.array(tableNameSchema).describe('Tables whose unfinished copy or repair would start over.'),
    copyBytes: z.number().describe('The size of the tables that would be copied.'),
    compareBytes: z.number().describe('The size of those that would be repaired, which are read but mostly not sent.'),
    publishesDeletes: z
      .boolean()
      .nullable()
      .describe('If not, a repair removes no row, and only a restart does. Null while the source cannot be read.'),
    durationMs: z.number(),
    durationBasis: z
      .enum(['measured', 'assumed', 'limited'])
      .describe(
        "Whether the duration comes from this pipeline's own copies and repairs, an assumed 10 MiB/s, or its speed limit.",
      ),
    cost: z.number().nullable().describe("Of `copyBytes`, at the operator's own rate; null when none is set."),
    startsPipeline: z.boolean(),
  })
  .meta({
    id: 'RestartEstimate',
    description: 'What restarting or repairing tables would do. Recreate slot repairs them all.',
  });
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
