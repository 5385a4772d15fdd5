import { sql } from 'drizzle-orm';
import { bigint, index, integer, jsonb, primaryKey, real, text, timestamp, uniqueIndex } from 'drizzle-orm/pg-core';
import type { Actor } from '@/lib/model/access/actor';
import { causeSchema } from '@/lib/model/failure';
import type { TableResult, VerificationState } from '@/lib/model/verification/api';
import type { RowDifference } from '@/lib/model/verification/verdict';
import { TABLE_SORT_KEY } from '../natural-order';
import { AS_NUMBER, belongsTo, reportedJson, tailrace, WITH_ZONE } from './columns';
import { pipelines } from './wanted';

/** The running one is what the pipeline's process is asked for. */
export const verifications = tailrace.table(
  'verifications',
  {
    id: text().primaryKey(),
    pipelineId: belongsTo(() => pipelines.id),
    state: text().$type<VerificationState>().notNull().default('running'),
    startedBy: jsonb().$type<Actor>(),
    startedAt: timestamp(WITH_ZONE).notNull(),
    endedAt: timestamp(WITH_ZONE),
    lsn: text(),
    /** When that position was first reported. */
    comparedAt: timestamp(WITH_ZONE),
    progress: real().notNull().default(0),
    error: reportedJson(causeSchema)(),
    counts: jsonb().$type<Record<TableResult, number>>().notNull().default({ different: 0, skipped: 0, equal: 0 }),
  },
  (table) => [
    index().on(table.pipelineId, table.startedAt),
    uniqueIndex('verifications_running')
      .on(table.pipelineId)
      .where(sql`state = 'running'`),
  ],
);

export const verifiedTables = tailrace.table(
  'verified_tables',
  {
    verificationId: belongsTo(() => verifications.id),
    oid: bigint(AS_NUMBER).notNull(),
    schema: text().notNull(),
    name: text().notNull(),
    result: text().$type<TableResult>().notNull(),
    reason: text(),
    sourceRows: bigint(AS_NUMBER),
    destinationRows: bigint(AS_NUMBER),
    /** Row values. Only the answer about one verification may hold them. */
    examples: jsonb().$type<RowDifference[]>().notNull(),
    sortKey: text().notNull().generatedAlwaysAs(TABLE_SORT_KEY),
  },
  (table) => [primaryKey({ columns: [table.verificationId, table.oid] })],
);

/** Apart from the pipeline's settings, as changing those restarts it. */
export const verificationSchedules = tailrace.table('verification_schedules', {
  pipelineId: belongsTo(() => pipelines.id).primaryKey(),
  everyHours: integer().notNull(),
  nextAt: timestamp(WITH_ZONE).notNull(),
});
