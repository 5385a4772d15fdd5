import { boolean, integer, jsonb, text, timestamp } from 'drizzle-orm/pg-core';
import type { Actor } from '@/lib/model/access/actor';
import type { Cause } from '@/lib/model/failure';
import type { Cutover, LateWrites } from '@/lib/model/moves/api';
import type { CutoverStep, WriteCounts } from '@/lib/model/moves/cutover';
import type { SchemaStatus } from '@/lib/model/moves/schema-status';
import { belongsTo, tailrace, WITH_ZONE } from './columns';
import { pipelines } from './wanted';

/** A pipeline's latest. It goes from running to done or to failed once, and only under the pipeline's row lock. */
export const cutovers = tailrace.table('cutovers', {
  pipelineId: belongsTo(() => pipelines.id).primaryKey(),
  id: text().notNull(),
  state: text().$type<Cutover['state']>().notNull().default('running'),
  freezeSource: boolean().notNull(),
  startedBy: jsonb().$type<Actor>(),
  startedAt: timestamp(WITH_ZONE).notNull(),
  endedAt: timestamp(WITH_ZONE),
  steps: jsonb().$type<CutoverStep[]>().notNull(),
  error: jsonb().$type<Cause>(),
  frozenAt: timestamp(WITH_ZONE),
  /** The source database's own `default_transaction_read_only` before that, or null if it had none. */
  wasReadOnly: text(),
  /** It failed after `frozenAt`, and the source has yet to get its writes back. */
  needsThaw: boolean().notNull().default(false),
  thawError: jsonb().$type<Cause>(),
  writesPausedMs: integer(),
  position: text(),
  /** Of the old database, as of `done` or the last acknowledgement. */
  writeCounts: jsonb().$type<WriteCounts>(),
  lateWrites: jsonb().$type<LateWrites>(),
});

/** Apart from `pipeline_status`, which is read many times a second, as it can hold hundreds of statements. */
export const schemaStatuses = tailrace.table('schema_statuses', {
  pipelineId: belongsTo(() => pipelines.id).primaryKey(),
  status: jsonb().$type<SchemaStatus>().notNull(),
});
