// What the operator wants. The web side writes these tables, and runners follow them.
import { sql } from 'drizzle-orm';
import { bigint, boolean, check, integer, jsonb, primaryKey, text, timestamp, uniqueIndex } from 'drizzle-orm/pg-core';
import type { Consent } from '@/lib/engine/contract/assignment';
import type { DatabaseIdentity } from '@/lib/engine/contract/destination-admin';
import type { Purpose } from '@/lib/model/moves/purpose';
import type { DestinationView } from '@/lib/model/pipelines/destinations-api';
import { parseStoredSettings } from '@/lib/model/pipelines/settings';
import type { Binding, Rules } from '@/lib/model/rules/rules';
import type { Sample, SampleTrouble } from '@/lib/model/sample/api';
import type { BudgetChange, SampleFacts } from '@/lib/model/sample/facts';
import type { ConnectionAddress } from '@/lib/model/sources/connection';
import type { SampleIntervalSeconds } from '@/lib/model/sources/sampling';
import { AS_NUMBER, belongsTo, parsedJson, tailrace, WITH_ZONE } from './columns';

/** Requests to restart or repair: a pipeline's row has those for all its tables, and a wish those for one. */
const REQUESTS = {
  /** Of the latest request of either kind. Where it is higher than `restartGeneration`, that request was for a repair. */
  generation: bigint(AS_NUMBER).notNull().default(0),
  restartGeneration: bigint(AS_NUMBER).notNull().default(0),
};

export const sources = tailrace.table(
  'sources',
  {
    id: text().primaryKey(),
    name: text().notNull(),
    address: jsonb().$type<ConnectionAddress>().notNull(),
    secret: text().notNull(),
    /** As of when the connection was last saved. */
    identity: jsonb().$type<DatabaseIdentity>(),
    /** Null for a source that is sampled continuously. */
    sampleIntervalSeconds: integer().$type<SampleIntervalSeconds>(),
    /** When a page or an action last read it, to within a few seconds. Kept only while it has an interval. */
    lookedAt: timestamp(WITH_ZONE),
    isSample: boolean().notNull().default(false),
    createdAt: timestamp(WITH_ZONE).notNull().defaultNow(),
  },
  (table) => [
    uniqueIndex('sources_name')
      .on(sql`lower(${table.name})`)
      .where(sql`not is_sample`),
  ],
);

export const pipelines = tailrace.table(
  'pipelines',
  {
    id: text().primaryKey(),
    name: text().notNull(),
    sourceId: text()
      .notNull()
      .references(() => sources.id),
    purpose: text().$type<Purpose>().notNull().default('report'),
    publication: text().notNull(),
    destination: jsonb().$type<DestinationView>().notNull(),
    destinationSecret: text().notNull(),
    destinationIdentity: jsonb().$type<DatabaseIdentity>(),
    /** The destination or the state store is on the source's server, so Tailrace's own writes add to its WAL. */
    writesToSourceServer: boolean().notNull().default(false),
    settings: parsedJson((stored) => parseStoredSettings(stored as object))().notNull(),
    replaceableTables: jsonb().$type<Consent[]>().notNull().default([]),
    wanted: text({ enum: ['running', 'stopped'] })
      .notNull()
      .default('stopped'),
    /** Raised by each start and restart of the pipeline: a process of a lower revision has to be replaced. */
    revision: integer().notNull().default(0),
    intent: text({ enum: ['start', 'restart'] })
      .notNull()
      .default('start'),
    requestedAt: timestamp(WITH_ZONE).notNull().defaultNow(),
    ...REQUESTS,
    slotGeneration: bigint(AS_NUMBER).notNull().default(0),
    cascadeRequest: bigint(AS_NUMBER).notNull().default(0),
    /** When its cutover was done. The destination has been the application's own database since. */
    finishedAt: timestamp(WITH_ZONE),
    isSample: boolean().notNull().default(false),
    createdAt: timestamp(WITH_ZONE).notNull().defaultNow(),
  },
  (table) => [
    uniqueIndex('pipelines_name')
      .on(sql`lower(${table.name})`)
      .where(sql`not is_sample`),
    check('pipelines_finished', sql`finished_at is null or wanted = 'stopped'`),
  ],
);

/** Apart from `pipelines`, which is read many times a second, as the rules of thousands of tables come to megabytes. */
export const pipelineRules = tailrace.table('pipeline_rules', {
  pipelineId: belongsTo(() => pipelines.id).primaryKey(),
  rules: jsonb().$type<Rules>().notNull(),
  bindings: jsonb().$type<Binding[]>().notNull(),
  /** Encrypted. */
  maskKey: text().notNull(),
  revision: integer().notNull(),
});

export const tableWishes = tailrace.table(
  'table_wishes',
  {
    pipelineId: belongsTo(() => pipelines.id),
    oid: bigint(AS_NUMBER).notNull(),
    ...REQUESTS,
    paused: boolean().notNull().default(false),
  },
  (table) => [primaryKey({ columns: [table.pipelineId, table.oid] })],
);

/** A deleted pipeline whose slots are still to be dropped. It has its own connection, as its source may be edited. */
export const leftoverSlots = tailrace.table('leftover_slots', {
  pipelineId: text().primaryKey(),
  pipelineName: text().notNull(),
  sourceId: text().notNull(),
  sourceName: text().notNull(),
  address: jsonb().$type<ConnectionAddress>().notNull(),
  /** Null from when its source is deleted until that database is connected again. */
  secret: text(),
  slots: text().array().notNull(),
  lastError: text(),
  deletedAt: timestamp(WITH_ZONE).notNull().defaultNow(),
});

/** A destination that still holds the checkpoints and table claims of a pipeline that was deleted or moved away. */
export const leftoverClaims = tailrace.table('leftover_claims', {
  id: integer().primaryKey().generatedAlwaysAsIdentity(),
  pipelineId: text().notNull(),
  destination: jsonb().$type<DestinationView>().notNull(),
  destinationSecret: text().notNull(),
  destinationIdentity: jsonb().$type<DatabaseIdentity>(),
  lastError: text(),
  leftAt: timestamp(WITH_ZONE).notNull().defaultNow(),
});

export const sample = tailrace.table('sample', {
  id: integer().primaryKey().default(1),
  wanted: boolean().notNull().default(false),
  wantedTroubles: text().array().$type<SampleTrouble[]>().notNull().default([]),
  requestCount: integer().notNull().default(0),
  // The rest is the runner's answer.
  state: text().$type<Sample['state']>().notNull().default('absent'),
  progress: text(),
  error: text(),
  pipelineId: text(),
  activeTroubles: text().array().$type<SampleTrouble[]>().notNull().default([]),
  facts: jsonb().$type<SampleFacts>(),
  budgetChange: jsonb().$type<BudgetChange>(),
});
