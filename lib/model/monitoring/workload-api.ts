import { z } from 'zod';
import { tableNameSchema } from '../tables/table-name';
import { historySchema } from './history-api';
import { PHASES, type Changes, type TimeSpent } from './workload';

const windowSchema = historySchema.omit({ points: true, markers: true, incidents: true });

const timeSpentSchema = z
  .object({
    locked: z.number().describe("A write was waiting for someone else's lock at the destination."),
    writing: z.number().describe('The destination was setting the pace.'),
    decoding: z.number().describe('Tailrace was reading changes and preparing writes.'),
    source: z.number().describe('The stream was behind or inside a transaction, and the source had sent nothing more.'),
    idle: z.number().describe('The stream was caught up, with nothing to read or write.'),
  })
  .meta({
    id: 'TimeSpent',
    description: "Milliseconds of the main stream's time. They add up to the time that was measured.",
  }) satisfies z.ZodType<TimeSpent>;

const changesSchema = z.object({
  inserts: z.number(),
  updates: z.number(),
  deletes: z.number(),
}) satisfies z.ZodType<Changes>;

const isLowerBoundSchema = z
  .boolean()
  .describe('The table may have had more, in intervals in which it was not among the 20 busiest.');

export const workloadSchema = z
  .object({
    ...windowSchema.shape,
    timeMs: timeSpentSchema,
    bottleneck: z
      .enum(PHASES)
      .nullable()
      .describe('What took the most time; `idle` if that was over half of it, and null if nothing was measured.'),
    points: z.array(z.object({ atMs: z.number(), timeMs: timeSpentSchema.nullable().describe('Null is a gap.') })),
    changes: changesSchema.describe('Applied to all tables, exactly. Copied rows are not changes.'),
    tables: z
      .array(z.object({ ...tableNameSchema.shape, ...changesSchema.shape, isLowerBound: isLowerBoundSchema }))
      .describe('The five busiest, in order.'),
  })
  .meta({ id: 'Workload', description: "Where a pipeline's time went, and which tables brought its changes." });
export type WorkloadHistory = z.infer<typeof workloadSchema>;

export const tableChangesSchema = z
  .object({
    ...windowSchema.shape,
    changes: changesSchema,
    isLowerBound: isLowerBoundSchema,
    points: z.array(
      z.object({
        atMs: z.number(),
        changes: changesSchema.nullable().describe('Null is a gap, in which the pipeline was not at work.'),
        isLowerBound: isLowerBoundSchema,
      }),
    ),
  })
  .meta({ id: 'TableChanges', description: 'The changes that were applied to one table, in each bucket of time.' });
export type TableChangesHistory = z.infer<typeof tableChangesSchema>;
