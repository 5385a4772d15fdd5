// What decides a table's state, as SQL over `pipeline_tables` joined to its pipeline, its status and its wish.
import { and, eq, sql } from 'drizzle-orm';
import { byKey } from '../natural-order';
import { pipelineStatus, pipelineTables } from '../schema/observed';
import { pipelines, tableWishes } from '../schema/wanted';

/** Of the latest request for the table, whether for a restart or for a repair. */
export const WANTED_GENERATION = sql`greatest(${pipelines.generation}, ${tableWishes.generation})`.mapWith(Number);
export const RESTART_GENERATION =
  sql`greatest(${pipelines.restartGeneration}, ${tableWishes.restartGeneration})`.mapWith(Number);

/** What has been asked for and not yet taken up by the engine. A restart outweighs a repair. */
export const PENDING_METHOD = sql<'copy' | 'repair' | null>`case
  when ${pipelineTables.generation} < ${RESTART_GENERATION} then 'copy'
  when ${pipelineTables.generation} < ${WANTED_GENERATION} then 'repair' end`;

export const FACTS = {
  reported: pipelineTables.state,
  phase: pipelineTables.phase,
  isCurrent: sql<boolean>`${pipelineTables.epoch} = ${pipelineStatus.epoch}`,
  restartPending: sql<boolean>`${pipelineTables.generation} < ${WANTED_GENERATION}`,
  repairPending: sql<boolean>`${PENDING_METHOD} is not distinct from 'repair'`,
  pauseWanted: sql<boolean>`coalesce(${tableWishes.paused}, false)`,
  hasEndedIntake: sql<boolean>`coalesce(${pipelineTables.failure} -> 'nextRetryAt' = 'null', false)`,
};

export const LABEL = sql`${pipelineTables.schema} || '.' || ${pipelineTables.name}`;
/** What a search looks in: the table's name, and the one that a rule gives it. */
export const LABELS = sql`concat_ws(chr(1), ${LABEL}, (${pipelineTables.rules} #>> '{as,schema}') || '.' || (${pipelineTables.rules} #>> '{as,name}'))`;
/** Null where there are none. */
export const HELD_COLUMNS = sql<string[] | null>`nullif(${pipelineTables.rules} -> 'heldColumns', '[]')`;
export const BY_NAME = sql`${byKey(pipelineTables.sortKey)}, ${pipelineTables.oid}`;

export const ITS_PIPELINE = eq(pipelines.id, pipelineTables.pipelineId);
export const ITS_STATUS = eq(pipelineStatus.pipelineId, pipelineTables.pipelineId);
export const ITS_WISH = and(
  eq(tableWishes.pipelineId, pipelineTables.pipelineId),
  eq(tableWishes.oid, pipelineTables.oid),
);
