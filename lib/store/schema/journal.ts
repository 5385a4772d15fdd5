import { bigint, foreignKey, index, integer, json, jsonb, primaryKey, text, timestamp } from 'drizzle-orm/pg-core';
import type { Actor } from '@/lib/model/access/actor';
import type { Workload } from '@/lib/model/monitoring/workload';
import { LOG_LEVELS } from '@/lib/model/states';
import { AS_NUMBER, belongsTo, tailrace, WITH_ZONE } from './columns';
import { replicas } from './observed';
import { pipelines, sources } from './wanted';

/** One row for each bucket of each chart range. A sample goes into every range, and each range keeps only its span. */
export const history = tailrace.table(
  'history',
  {
    sourceId: belongsTo(() => sources.id),
    slotName: text().notNull(),
    bucketMs: integer().notNull(),
    atMs: bigint(AS_NUMBER).notNull(),
    waitingToSyncBytes: bigint(AS_NUMBER),
    lagMs: bigint(AS_NUMBER),
    /** The peak among the lags that were no lower bounds. */
    exactLagMs: bigint(AS_NUMBER),
    retainedBytes: bigint(AS_NUMBER),
    walRetentionRemainingBytes: bigint(AS_NUMBER),
    /** The time over which the three amounts below were measured. */
    measuredMs: integer().notNull(),
    sourceWalBytes: bigint(AS_NUMBER).notNull(),
    confirmedBytes: bigint(AS_NUMBER).notNull(),
    rowsApplied: bigint(AS_NUMBER).notNull(),
  },
  (table) => [primaryKey({ columns: [table.sourceId, table.slotName, table.bucketMs, table.atMs] })],
);

/** Peaks, in the same buckets as `history`. */
export const replicaHistory = tailrace.table(
  'replica_history',
  {
    sourceId: text().notNull(),
    replicaId: text().notNull(),
    bucketMs: integer().notNull(),
    atMs: bigint(AS_NUMBER).notNull(),
    writeLagBytes: bigint(AS_NUMBER),
    flushLagBytes: bigint(AS_NUMBER),
    replayLagBytes: bigint(AS_NUMBER),
    writeLagMs: bigint(AS_NUMBER),
    flushLagMs: bigint(AS_NUMBER),
    replayLagMs: bigint(AS_NUMBER),
  },
  (table) => [
    primaryKey({ columns: [table.sourceId, table.replicaId, table.bucketMs, table.atMs] }),
    foreignKey({
      columns: [table.sourceId, table.replicaId],
      foreignColumns: [replicas.sourceId, replicas.id],
    }).onDelete('cascade'),
  ],
);

/** In the same buckets as `history`. It is read whole and never searched, and `json` takes half the room of `jsonb`. */
export const workloadHistory = tailrace.table(
  'workload_history',
  {
    pipelineId: belongsTo(() => pipelines.id),
    bucketMs: integer().notNull(),
    atMs: bigint(AS_NUMBER).notNull(),
    workload: json().$type<Workload>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.pipelineId, table.bucketMs, table.atMs] })],
);

export const logs = tailrace.table(
  'logs',
  {
    id: bigint(AS_NUMBER).primaryKey().generatedAlwaysAsIdentity(),
    pipelineId: belongsTo(() => pipelines.id),
    tableSchema: text(),
    tableName: text(),
    level: text({ enum: LOG_LEVELS }).notNull(),
    code: text().notNull(),
    summary: text().notNull(),
    message: text().notNull(),
    hint: text(),
    /** Equal for repeats. */
    foldKey: text().notNull(),
    count: integer().notNull(),
    firstAt: timestamp(WITH_ZONE).notNull(),
    at: timestamp(WITH_ZONE).notNull(),
  },
  (table) => [
    index().on(table.at, table.id),
    index().on(table.pipelineId, table.at, table.id),
    index().on(table.pipelineId, table.foldKey),
  ],
);

const ACTIVITY_KINDS = ['start', 'stop', 'restart', 'repair', 'error', 'state', 'change', 'share', 'event'] as const;

export const activity = tailrace.table(
  'activity',
  {
    id: bigint(AS_NUMBER).primaryKey().generatedAlwaysAsIdentity(),
    pipelineId: belongsTo(() => pipelines.id),
    at: timestamp(WITH_ZONE).notNull().defaultNow(),
    /** Null for what Tailrace did or saw by itself. */
    actor: jsonb().$type<Actor>(),
    kind: text({ enum: ACTIVITY_KINDS }).notNull(),
    /** Tailrace's own words. Support may see them, so they never quote a database's error. */
    summary: text().notNull(),
  },
  (table) => [index().on(table.pipelineId, table.at, table.id)],
);
