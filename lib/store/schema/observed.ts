// What runners have seen. The web side only reads these tables, apart from their first rows.
import { bigint, boolean, integer, jsonb, primaryKey, text, timestamp } from 'drizzle-orm/pg-core';
import type { TableReport } from '@/lib/engine/contract/report';
import type { HostReading } from '@/lib/model/failover/hosts';
import { failureSchema } from '@/lib/model/failure';
import type { SlotTrends } from '@/lib/model/monitoring/slot-trend';
import type { WalTrail } from '@/lib/model/monitoring/wal-trail';
import { cascadeStatusSchema, type TableCascade } from '@/lib/model/pipelines/cascade';
import type { DestinationLock } from '@/lib/model/pipelines/destination-lock';
import type { ProcessState, TableFacts } from '@/lib/model/pipelines/pipeline-state';
import type { AppliedRules } from '@/lib/model/rules/rules';
import type { HistoryMark } from '@/lib/model/sources/history';
import type { LoadMethod } from '@/lib/model/tables/load';
import type { LoadPace } from '@/lib/model/tables/load-pace';
import type { TableName } from '@/lib/model/tables/table-name';
import type { DroppedSlot } from '@/lib/model/wal-budget/dropped-slot';
import type { AutoBudget } from '@/lib/model/wal-budget/figure';
import { TABLE_SORT_KEY } from '../natural-order';
import { AS_NUMBER, belongsTo, reportedJson, tailrace, WITH_ZONE } from './columns';
import { pipelines, sources } from './wanted';

/** Tables of one pipeline that are alike in all that decides their state and findings. */
export interface TableTally extends Omit<TableFacts, 'isCurrent'> {
  /** Of the process that last reported them. */
  epoch: number;
  /** Of their unfinished copy or repair. A tally that an earlier release stored lacks this and the next three. */
  loadMethod?: LoadMethod | null;
  isStartingOver?: boolean;
  snapshotSinceMs?: number | null;
  /** The name of their table-sync slot. */
  slot?: string | null;
  count: number;
  /** The first few, as `schema.name`. */
  labels: string[];
  differentCount: number;
  differentLabels: string[];
  /** The tables of those two lists. A label cannot be taken apart, as names may hold dots. An older tally lacks these. */
  tables?: TableName[];
  differentTables?: TableName[];
  /** The summary of the first table's failure, if it has one. An older tally lacks it. */
  cause?: string | null;
  /** Those with columns that are held back, and the first one's columns. An older tally lacks these. */
  heldCount?: number;
  heldTables?: TableName[];
  heldColumns?: string[] | null;
}

export interface FormerName extends TableName {
  /** When the next name was first reported. */
  until: string;
}

export const pipelineStatus = tailrace.table('pipeline_status', {
  pipelineId: belongsTo(() => pipelines.id).primaryKey(),
  /** Of the latest process. */
  epoch: bigint(AS_NUMBER).notNull().default(0),
  revision: integer().notNull().default(0),
  hasProcess: boolean().notNull().default(false),
  state: text().$type<ProcessState>().notNull().default('stopped'),
  failure: reportedJson(failureSchema)(),
  incidentCount: integer().notNull().default(0),
  checkedInAt: timestamp(WITH_ZONE),
  cascade: reportedJson(cascadeStatusSchema)(),
  /** Null until the latest process has streamed. */
  appliedPosition: bigint(AS_NUMBER),
  /** How far the destination has been fed, by the last process that said. */
  history: jsonb().$type<HistoryMark>(),
  /** Since the pipeline was created. */
  rowsApplied: bigint(AS_NUMBER).notNull().default(0),
  reportedAt: timestamp(WITH_ZONE).notNull().defaultNow(),
  /** Kept by `tallyTables`, so that no viewer has to count thousands of tables. */
  tableTallies: jsonb().$type<TableTally[]>().notNull().default([]),
  /** By the main slot's present stream, and zero while there is none. */
  receivedBytes: bigint(AS_NUMBER).notNull().default(0),
  /** Null until the source has been measured. */
  autoBudget: jsonb().$type<AutoBudget>(),
  droppedSlots: jsonb().$type<DroppedSlot[]>().notNull().default([]),
  locks: jsonb().$type<DestinationLock[]>().notNull().default([]),
});

export const pipelineTables = tailrace.table(
  'pipeline_tables',
  {
    pipelineId: belongsTo(() => pipelines.id),
    oid: bigint(AS_NUMBER).notNull(),
    schema: text().notNull(),
    name: text().notNull(),
    /** The last few, oldest first, so that a link to a table outlives its name. */
    formerNames: jsonb().$type<FormerName[]>().notNull().default([]),
    /** Of the process that last reported the table. */
    epoch: bigint(AS_NUMBER).notNull().default(0),
    state: text().$type<TableReport['state']>().notNull().default('queued'),
    generation: bigint(AS_NUMBER).notNull().default(0),
    phase: text().$type<TableReport['phase']>().notNull().default('backfilling'),
    /** Whether its latest load left the existing rows out. Null until a load has been reported. */
    startedEmpty: boolean(),
    failure: reportedJson(failureSchema)(),
    slot: jsonb().$type<TableReport['slot']>(),
    copy: jsonb().$type<TableReport['copy']>(),
    pace: jsonb().$type<LoadPace>(),
    loadStarts: integer().notNull().default(0),
    snapshotSince: timestamp(WITH_ZONE),
    isRepairable: boolean().notNull().default(false),
    lastCopy: jsonb().$type<TableReport['lastCopy']>(),
    lastRepair: jsonb().$type<TableReport['lastRepair']>(),
    sizeBytes: bigint(AS_NUMBER),
    /** Null where no rule touches it. Saving rules sets it ahead of the next report. */
    rules: jsonb().$type<AppliedRules>(),
    /** As a process last reported them. */
    indexes: jsonb().$type<TableReport['indexes']>(),
    // Of that process.
    incidentCount: integer().notNull().default(0),
    applyCount: bigint(AS_NUMBER).notNull().default(0),
    lastCommitAt: timestamp(WITH_ZONE),
    cascade: jsonb().$type<TableCascade>(),
    // Since the pipeline was created.
    inserts: bigint(AS_NUMBER).notNull().default(0),
    updates: bigint(AS_NUMBER).notNull().default(0),
    deletes: bigint(AS_NUMBER).notNull().default(0),
    lastChangeAt: timestamp(WITH_ZONE),
    /** When its latest copy or repair ended. */
    copiedAt: timestamp(WITH_ZONE),
    /** By the latest verification that compared its present copy. */
    differs: boolean().notNull().default(false),
    sortKey: text().notNull().generatedAlwaysAs(TABLE_SORT_KEY),
  },
  (table) => [primaryKey({ columns: [table.pipelineId, table.oid] })],
);

/** The last batch taken from each process, so that one sent again after an unanswered commit is not counted twice. */
export const reportReceipts = tailrace.table(
  'report_receipts',
  {
    pipelineId: belongsTo(() => pipelines.id),
    epoch: bigint(AS_NUMBER).notNull(),
    sequence: integer().notNull(),
    receivedAt: timestamp(WITH_ZONE).notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.pipelineId, table.epoch] })],
);

/** What the sampler remembers of a source. */
export const sourceSamples = tailrace.table('source_samples', {
  sourceId: belongsTo(() => sources.id).primaryKey(),
  sampledAt: timestamp(WITH_ZONE).notNull(),
  trail: jsonb().$type<WalTrail>().notNull(),
  trends: jsonb().$type<SlotTrends>().notNull(),
  /** By slot name. */
  lagsMs: jsonb().$type<Record<string, number | null>>().notNull(),
  /** The slots whose lag began while nothing was sampling, and so is at least what `lagsMs` says. */
  lowerBoundLags: jsonb().$type<string[]>().notNull().default([]),
});

/** The sampler's last look at each host of a source that has several, or whose only one is a standby. */
export const sourceHosts = tailrace.table('source_hosts', {
  sourceId: belongsTo(() => sources.id).primaryKey(),
  readAt: timestamp(WITH_ZONE).notNull(),
  hosts: jsonb().$type<HostReading[]>().notNull(),
});

/** Which runner's data folder has each DuckDB database. */
export const duckdbHomes = tailrace.table('duckdb_homes', {
  database: text().primaryKey(),
  folderId: text().notNull(),
});

/** Every standby that was seen. The web side deletes one that is dismissed. */
export const replicas = tailrace.table(
  'replicas',
  {
    sourceId: belongsTo(() => sources.id),
    id: text().notNull(),
    name: text().notNull(),
    address: text(),
    slotName: text(),
    pid: integer().notNull(),
    /** Of the primary that it was last seen on. */
    timeline: integer(),
    lastSeenAt: timestamp(WITH_ZONE).notNull(),
  },
  (table) => [primaryKey({ columns: [table.sourceId, table.id] })],
);
