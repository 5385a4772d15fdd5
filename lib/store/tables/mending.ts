import { and, eq, sql } from 'drizzle-orm';
import { derivePipelineState, deriveTableState, isCopyComing } from '@/lib/model/pipelines/pipeline-state';
import { progressOf } from '@/lib/model/tables/load-pace';
import type { VerifiedTable } from '@/lib/model/verification/api';
import { findPipeline } from '../pipelines/pipelines';
import { pipelineStatus, pipelineTables } from '../schema/observed';
import { pipelines, tableWishes } from '../schema/wanted';
import type { Queries } from '../store';
import { FACTS, ITS_PIPELINE, ITS_STATUS, ITS_WISH } from './facts';

/** By OID, those of the tables that still differ from the source, and whose repair or copy is coming or under way. */
export async function selectMending(
  db: Queries,
  pipelineId: string,
  oids: number[],
): Promise<Map<number, VerifiedTable['mending']>> {
  const pipeline = oids.length > 0 ? await findPipeline(db, pipelineId) : undefined;
  if (!pipeline) return new Map();
  const pipelineState = derivePipelineState(pipeline, pipeline.observed, pipeline.nowMs);
  const { oid, copy, pace, differs } = pipelineTables;
  const tables = await db
    .select({ ...FACTS, oid, copy, pace })
    .from(pipelineTables)
    .innerJoin(pipelines, ITS_PIPELINE)
    .innerJoin(pipelineStatus, ITS_STATUS)
    .leftJoin(tableWishes, ITS_WISH)
    .where(and(eq(pipelineTables.pipelineId, pipelineId), differs, sql`${oid} = any(${sql.param(oids)})`));
  return new Map(
    tables
      .filter((table) => isCopyComing(table) || table.copy)
      .map((table) => [
        table.oid,
        { state: deriveTableState(pipelineState, table), copy: progressOf(table, pipelineState, pipeline.nowMs) },
      ]),
  );
}
