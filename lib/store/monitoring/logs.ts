import { and, desc, eq, getTableColumns, gte, inArray, lte, sql, type SQL, type SQLWrapper } from 'drizzle-orm';
import type { EngineEvent } from '@/lib/engine/contract/report';
import type { LogQuery } from '@/lib/model/api/queries';
import { boundsOf } from '@/lib/model/monitoring/history-ranges';
import type { Page } from '@/lib/model/monitoring/logs-api';
import { rangeOf } from '@/lib/model/monitoring/time-range';
import { containsText } from '../contains-text';
import { olderThan, toPage } from '../cursor';
import { sha256 } from '../ids';
import { logs } from '../schema/journal';
import { pipelineTables } from '../schema/observed';
import { pipelines } from '../schema/wanted';
import type { Queries } from '../store';

export type LogRow = typeof logs.$inferSelect & { pipelineName: string };

/** An entry's message may quote rows, and its summary does not. */
export type Wording = 'message' | 'summary';

/** An event and its repeats, from `firstAt` to `at`. */
export interface FoldedEvent extends EngineEvent {
  count: number;
  firstAt: string;
}

export function foldKey({ level, code, table, summary, message, hint }: EngineEvent): string {
  return sha256(JSON.stringify([level, code, table?.schema, table?.name, summary, message, hint])).slice(0, 32);
}

/**
 * Takes events that differ from each other. One that repeats an entry of the last five minutes, which is well above
 * the longest wait between retries, adds to its count.
 */
export async function appendLogs(tx: Queries, pipelineId: string, events: FoldedEvent[]): Promise<void> {
  if (events.length === 0) return;
  const rows = events.map((event, place) => ({ ...event, ...event.table, key: foldKey(event), place }));
  await tx.execute(sql`
    with event as (
      select e.*, (select max(id) from ${logs} where pipeline_id = ${pipelineId} and fold_key = e.key
                   and at > e."firstAt" - interval '5 minutes') as repeats
      from jsonb_to_recordset(${JSON.stringify(rows)}) e (place int, key text, schema text, name text, level text,
        code text, summary text, message text, hint text, count int, "firstAt" timestamptz, at timestamptz)
    ), folded as (
      update ${logs} entry set count = entry.count + event.count, at = greatest(entry.at, event.at)
      from event where entry.id = event.repeats
    )
    insert into ${logs} (pipeline_id, fold_key, table_schema, table_name, level, code, summary, message, hint, count, first_at, at)
    select ${pipelineId}, key, schema, name, level, code, summary, message, hint, count, "firstAt", at
    from event where repeats is null order by place`);
}

const LABEL = sql`${logs.tableSchema} || '.' || ${logs.tableName}`;

/** Ingests shows a name as the destination has it, and people paste that here. */
function withPrefix(pipelineId: SQLWrapper, label: SQL): SQL {
  return sql`concat((select destination ->> 'schemaPrefix' from ${pipelines} own where own.id = ${pipelineId}), ${label})`;
}

/** A table links to its log by its whole name, and that of `public.orders` must not bring in `public.orders_2025`. */
function ofTable(table: string, pipeline: string | undefined): SQL {
  const isWholeName = (pipelineId: SQLWrapper, label: SQL): SQL =>
    sql`(right(lower(${table}), length(${label})) = lower(${label})
      and lower(${table}) in (lower(${label}), lower(${withPrefix(pipelineId, label)})))`;
  const isNamed = and(
    pipeline ? eq(pipelineTables.pipelineId, pipeline) : undefined,
    isWholeName(pipelineTables.pipelineId, sql`${pipelineTables.schema} || '.' || ${pipelineTables.name}`),
  );
  const isExact = isWholeName(logs.pipelineId, LABEL);
  // A table that was renamed, or has left the publication, still has its entries.
  const isLogged = and(pipeline ? eq(logs.pipelineId, pipeline) : undefined, isExact);
  // A word with no dot is meant as part of a table's own name, and must not find every table by its prefix.
  const searched = table.includes('.') ? withPrefix(logs.pipelineId, LABEL) : LABEL;
  return sql`case when exists (select from ${pipelineTables} where ${isNamed}) or exists (select from ${logs} where ${isLogged})
    then ${isExact} else ${containsText(searched, table)} end`;
}

export function logsMatching(query: LogQuery, searched: Wording): SQL | undefined {
  const [{ pipeline, table, level, search }, range] = [query, rangeOf(query)];
  const text = sql`concat_ws(' ', ${logs[searched]}, ${logs.code}, ${logs.hint}, ${LABEL})`;
  return and(
    pipeline ? eq(logs.pipelineId, pipeline) : undefined,
    table ? ofTable(table, pipeline) : undefined,
    level?.length ? inArray(logs.level, level) : undefined,
    range && gte(logs.at, new Date(boundsOf(range, Date.now()).fromMs)),
    // An entry has the time of its latest repeat, so one that went on past the range still belongs to it.
    typeof range === 'object' ? lte(logs.firstAt, new Date(range.toMs)) : undefined,
    search ? containsText(text, search) : undefined,
  );
}

export async function selectLogs(
  db: Queries,
  query: LogQuery,
  pageSize: number,
  searched: Wording = 'summary',
): Promise<Page<LogRow>> {
  const rows = await db
    .select({ ...getTableColumns(logs), pipelineName: pipelines.name })
    .from(logs)
    .innerJoin(pipelines, eq(pipelines.id, logs.pipelineId))
    .where(and(logsMatching(query, searched), olderThan(logs, query.cursor)))
    .orderBy(desc(logs.at), desc(logs.id))
    .limit(pageSize + 1);
  return toPage(rows, pageSize);
}
