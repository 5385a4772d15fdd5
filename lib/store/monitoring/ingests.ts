import { and, sql, type SQL } from 'drizzle-orm';
import type { IngestPageQuery, IngestQuery } from '@/lib/model/api/queries';
import type { Ingest, IngestPage } from '@/lib/model/monitoring/ingests-api';
import { containsText } from '../contains-text';
import { byKey, naturalKey } from '../natural-order';
import { pipelines } from '../schema/wanted';
import type { Queries } from '../store';

const ENDED = sql`state = 'error'`;
const TROUBLED = sql`state = 'enabled' and (not has_worker or last_error is not null)`;
const PAUSED = sql`state = 'paused'`;
const NAMES = sql`concat_ws(chr(1), schema_name || '.' || table_name, source_schema_name || '.' || source_table_name, stream_name, stream_schema)`;
const ITS = sql`its.pipeline_id = listed.pipeline_id and its.oid = listed.oid`;
const PIPELINES_BY_NAME = sql`array(select id from ${pipelines} order by ${byKey(naturalKey(sql`name`))}, id)`;
const BY_NAME = sql`array_position(${PIPELINES_BY_NAME}, pipeline_id), ${byKey(sql`sort_key`)}, oid`;

/** The rows of `cdc_ingests`, with each table's OID and sort key. */
function matching({ unhealthy, paused, search }: Pick<IngestPageQuery, 'unhealthy' | 'paused' | 'search'>): SQL {
  const condition = and(
    unhealthy ? sql`(${ENDED} or ${TROUBLED})` : undefined,
    paused ? PAUSED : undefined,
    search ? containsText(NAMES, search) : undefined,
  );
  return sql`tailrace.table_ingests where ${condition ?? sql`true`}`;
}

/**
 * The view gives each error as one text, which may quote rows. This finds the failure that the text came from, and gives
 * its summary, which is what a viewer reads. That a cascade is waiting quotes no row, and so is its own summary.
 */
function summaryOf(error: SQL): SQL {
  return sql`case when ${error} is not null then (
    select case ${error}
      when t.failure ->> 'message' then t.failure ->> 'summary'
      when s.failure ->> 'message' then s.failure ->> 'summary'
      when 'The cascade is waiting. ' || (s.cascade ->> 'waiting') then ${error}
    end
    from tailrace.pipeline_tables t join tailrace.pipeline_status s using (pipeline_id)
    where t.pipeline_id = listed.pipeline_id and t.oid = listed.oid) end`;
}

/** As JSON, so that counts arrive as numbers and times in ISO notation. */
async function readRows(db: Queries, ordered: SQL): Promise<Ingest[]> {
  const { rows } = await db.execute<{ ingest: Ingest & { oid: number; sort_key: string } }>(
    sql`select row_to_json(ingest) as ingest from (
      select *, ${summaryOf(sql`last_error`)} as last_error_summary,
        ${summaryOf(sql`last_cascade_error`)} as last_cascade_error_summary,
        exists (select from tailrace.table_wishes its where ${ITS} and paused) as is_paused
      from (select * from ${ordered}) listed) ingest`,
  );
  return rows.map(({ ingest: { oid, sort_key, ...ingest } }) => ingest);
}

export function selectIngests(db: Queries, query: IngestQuery): Promise<Ingest[]> {
  return readRows(db, sql`${matching(query)} order by ${BY_NAME}`);
}

/** The unhealthy first, and then the paused. */
export async function selectIngestPage(db: Queries, query: IngestPageQuery): Promise<IngestPage> {
  const urgency = sql`case when ${ENDED} then 0 when ${TROUBLED} then 1 when ${PAUSED} then 2 else 3 end`;
  const [ingests, { rows }] = await Promise.all([
    readRows(db, sql`${matching(query)} order by ${urgency}, ${BY_NAME} offset ${query.offset} limit ${query.limit}`),
    db.execute<{ total: number }>(sql`select count(*)::int as total from ${matching(query)}`),
  ]);
  return { ingests, total: rows[0]?.total ?? 0 };
}
