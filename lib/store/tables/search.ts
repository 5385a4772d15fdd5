import { and, inArray, sql } from 'drizzle-orm';
import type { TableFacts } from '@/lib/model/pipelines/pipeline-state';
import type { PipelineState } from '@/lib/model/states';
import type { FindTablesQuery } from '@/lib/model/tables/found-tables';
import { containsText } from '../contains-text';
import { pipelineStatus, pipelineTables } from '../schema/observed';
import { pipelines, tableWishes } from '../schema/wanted';
import type { Queries } from '../store';
import { BY_NAME, FACTS, ITS_PIPELINE, ITS_STATUS, ITS_WISH, LABEL, LABELS } from './facts';
import { stateRank } from './tables';

type Match = TableFacts &
  Pick<typeof pipelineTables.$inferSelect, 'pipelineId' | 'schema' | 'name' | 'copy'> & { total: number };

/** Across pipelines. A table that is named in full comes first, or those whose names contain its own could crowd it out. */
export async function selectMatchingTables(
  db: Queries,
  among: { id: string; state: PipelineState }[],
  { search, limit }: FindTablesQuery,
): Promise<Match[]> {
  if (among.length === 0) return [];
  const { pipelineId, schema, name, copy } = pipelineTables;
  const isIn = (some: typeof among): ReturnType<typeof inArray> =>
    inArray(
      pipelineId,
      some.map(({ id }) => id),
    );
  const ranks = [...new Set(among.map(({ state }) => state))].map(
    (state) => sql`when ${isIn(among.filter((one) => one.state === state))} then ${stateRank(state)}`,
  );
  const isNamedInFull = sql`lower(${search ?? ''}) in (lower(${name}), lower(${LABEL}), coalesce(lower(${pipelineTables.rules} #>> '{as,name}'), ${name}))`;
  return db
    .select({ pipelineId, schema, name, copy, ...FACTS, total: sql`count(*) over ()`.mapWith(Number) })
    .from(pipelineTables)
    .innerJoin(pipelines, ITS_PIPELINE)
    .innerJoin(pipelineStatus, ITS_STATUS)
    .leftJoin(tableWishes, ITS_WISH)
    .where(and(isIn(among), search ? containsText(LABELS, search) : undefined))
    .orderBy(sql`${isNamedInFull} desc, case ${sql.join(ranks, sql` `)} end, ${BY_NAME}, ${pipelineId}`)
    .limit(limit);
}
