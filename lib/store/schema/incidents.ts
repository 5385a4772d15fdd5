import { sql } from 'drizzle-orm';
import { bigint, boolean, index, jsonb, text, timestamp, uniqueIndex } from 'drizzle-orm/pg-core';
import type { Actor } from '@/lib/model/access/actor';
import {
  INCIDENT_ENDINGS,
  INCIDENT_SEVERITIES,
  MOMENT_KINDS,
  OPEN_STATES,
  type Peaks,
} from '@/lib/model/incidents/api';
import type { TableName } from '@/lib/model/tables/table-name';
import { AS_NUMBER, belongsTo, tailrace, WITH_ZONE } from './columns';

/** No reference to a pipeline or source: an incident outlives its subject, and so keeps their names too. */
export const incidents = tailrace.table(
  'incidents',
  {
    /** Random, so that after a restore an old link cannot lead to another incident. */
    id: text().primaryKey(),
    /** Orders those that began together. */
    serial: bigint(AS_NUMBER).notNull().generatedAlwaysAsIdentity(),
    key: text().notNull(),
    code: text().notNull(),
    severity: text({ enum: INCIDENT_SEVERITIES }).notNull(),
    title: text().notNull(),
    message: text().notNull(),
    nextStep: text(),
    pipelineId: text(),
    pipeline: text(),
    sourceId: text().notNull(),
    source: text(),
    slot: text(),
    replica: text(),
    tables: jsonb().$type<TableName[]>().notNull(),
    /** Its own pipeline, or all those of a source that is in trouble as a whole. */
    concernedIds: text().array().notNull(),
    state: text({ enum: [...OPEN_STATES, 'ended'] }).notNull(),
    /** While it is clearing, these two say how and when it will have ended unless it returns. */
    ending: text({ enum: INCIDENT_ENDINGS }),
    endedAt: timestamp(WITH_ZONE),
    beganAt: timestamp(WITH_ZONE).notNull(),
    lastSeenAt: timestamp(WITH_ZONE).notNull(),
    checkedAt: timestamp(WITH_ZONE).notNull(),
    peaks: jsonb().$type<Peaks>().notNull(),
    isAbridged: boolean().notNull().default(false),
  },
  (table) => [
    uniqueIndex('incidents_one_open')
      .on(table.key)
      .where(sql`state <> 'ended'`),
    index().on(table.beganAt, table.serial),
  ],
);

/** An incident's timeline. Activity is copied here, since it is pruned sooner and goes with its pipeline. */
export const incidentMoments = tailrace.table(
  'incident_moments',
  {
    id: bigint(AS_NUMBER).primaryKey().generatedAlwaysAsIdentity(),
    incidentId: belongsTo(() => incidents.id),
    activityId: bigint(AS_NUMBER),
    at: timestamp(WITH_ZONE).notNull(),
    kind: text({ enum: MOMENT_KINDS }).notNull(),
    severity: text({ enum: INCIDENT_SEVERITIES }),
    /** Null for what Tailrace did or saw by itself. */
    actor: jsonb().$type<Actor>(),
    about: text(),
    /** Support may see these two, so they never quote a database's error. */
    message: text().notNull(),
    detail: text(),
  },
  (table) => [uniqueIndex().on(table.incidentId, table.activityId)],
);
