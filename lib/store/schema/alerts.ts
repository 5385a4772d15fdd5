import { sql } from 'drizzle-orm';
import { bigint, index, integer, jsonb, text, timestamp } from 'drizzle-orm/pg-core';
import type { Actor } from '@/lib/model/access/actor';
import { DELIVERY_STATES, type Alert } from '@/lib/model/alerts/api';
import { CHANNEL_TYPES } from '@/lib/model/alerts/channel-kinds';
import { SEVERITIES, type ChannelSettings } from '@/lib/model/alerts/channels';
import { ANNOUNCED_CODES } from '@/lib/model/alerts/events';
import type { Thresholds } from '@/lib/model/alerts/thresholds';
import type { TrackedAlert } from '@/lib/model/alerts/tracking';
import type { TableName } from '@/lib/model/tables/table-name';
import { AS_NUMBER, belongsTo, tailrace, WITH_ZONE } from './columns';
import { pipelines, sources } from './wanted';

/** One row. */
export const alertSettings = tailrace.table('alert_settings', {
  id: integer().primaryKey().default(1),
  /** Only those that differ from the defaults. */
  thresholds: jsonb().$type<Partial<Thresholds>>().notNull().default({}),
  mutedUntil: timestamp(WITH_ZONE),
  mutedBy: jsonb().$type<Actor>(),
  /** The URL, encrypted. */
  heartbeatSecret: text(),
  heartbeatTriedAt: timestamp(WITH_ZONE),
  heartbeatSentAt: timestamp(WITH_ZONE),
  heartbeatError: text(),
  checkedAt: timestamp(WITH_ZONE),
});

export const alertChannels = tailrace.table('alert_channels', {
  id: text().primaryKey(),
  name: text().notNull(),
  type: text({ enum: CHANNEL_TYPES }).notNull(),
  /** The fields of its kind that are no secret. */
  settings: jsonb().$type<ChannelSettings>().notNull().default({}),
  /** Its kind's secret field, such as the URL, encrypted. */
  secret: text().notNull(),
  /** Of a webhook, encrypted. */
  signingSecret: text(),
  severities: text({ enum: SEVERITIES })
    .array()
    .notNull()
    .default([...SEVERITIES]),
  /** Null for all. */
  pipelineIds: text().array(),
  createdAt: timestamp(WITH_ZONE).notNull().defaultNow(),
  lastDeliveredAt: timestamp(WITH_ZONE),
  lastError: text(),
});

/** With no pipeline, source or code, it covers every alert but those of danger to a source. */
export const alertSilences = tailrace.table('alert_silences', {
  id: text().primaryKey(),
  pipelineId: text().references(() => pipelines.id, { onDelete: 'cascade' }),
  sourceId: text().references(() => sources.id, { onDelete: 'cascade' }),
  code: text(),
  reason: text().notNull(),
  by: jsonb().$type<Actor>().notNull(),
  startsAt: timestamp(WITH_ZONE).notNull(),
  endsAt: timestamp(WITH_ZONE).notNull(),
});

/** No reference to a pipeline or source: an alert outlives its subject, to say that it has resolved. */
export const alerts = tailrace.table('alerts', {
  key: text().primaryKey(),
  tracked: jsonb().$type<TrackedAlert>().notNull(),
});

/** Events waiting to be folded into an announcement, and those of the last one. */
export const alertEvents = tailrace.table('alert_events', {
  id: bigint(AS_NUMBER).primaryKey().generatedAlwaysAsIdentity(),
  pipelineId: belongsTo(() => pipelines.id),
  code: text({ enum: ANNOUNCED_CODES }).notNull(),
  tableLabel: text(),
  /** For a link to it. An event that an earlier release stored has only the label. */
  namedTable: jsonb().$type<TableName>(),
  summary: text().notNull(),
  at: timestamp(WITH_ZONE).notNull().defaultNow(),
  announcedAt: timestamp(WITH_ZONE),
});

/** Each channel's queue, in the order of `id`, and its history. */
export const alertDeliveries = tailrace.table(
  'alert_deliveries',
  {
    id: bigint(AS_NUMBER).primaryKey().generatedAlwaysAsIdentity(),
    channelId: belongsTo(() => alertChannels.id),
    alert: jsonb().$type<Alert>().notNull(),
    state: text({ enum: DELIVERY_STATES }).notNull().default('pending'),
    attempts: integer().notNull().default(0),
    error: text(),
    createdAt: timestamp(WITH_ZONE).notNull().defaultNow(),
    nextAttemptAt: timestamp(WITH_ZONE).notNull().defaultNow(),
    /** Until then, a runner is sending it. */
    claimedUntil: timestamp(WITH_ZONE),
  },
  (table) => [
    index()
      .on(table.channelId, table.id)
      .where(sql`state = 'pending'`),
  ],
);
