import { RANGE_SPANS } from '@/lib/model/monitoring/history-ranges';
import { KEPT_TABLES } from '@/lib/model/monitoring/workload';
import type { TestDatabase } from '@/lib/testing/test-database';

const LOGS_PER_DAY = 100;
const ACTIVITY_PER_DAY = 24;
/** With 50 pipelines and 30 days, that is nearly as many as are kept. */
const INCIDENTS_PER_DAY = 3;

// A daily swell with a spike now and then, and six hours two days ago in which nothing was sampled.
const BUCKETS = `
  insert into tailrace.history (source_id, slot_name, bucket_ms, at_ms, waiting_to_sync_bytes, lag_ms, exact_lag_ms,
    retained_bytes, wal_retention_remaining_bytes, measured_ms, source_wal_bytes, confirmed_bytes, rows_applied)
  select source_id, 'tailrace_' || id || '_main', "bucketMs", at_ms, 4e6 * peak, 900 * peak, 900 * peak, 3e7 + 4e6 * peak,
    1e10 - 4e6 * peak, "bucketMs", 200 * load * "bucketMs", 200 * load * "bucketMs", load * "bucketMs"
  from tailrace.pipelines, jsonb_to_recordset($1) range ("keptMs" bigint, "bucketMs" int),
    (select (extract(epoch from now()) * 1000)::bigint) clock (now_ms),
    generate_series((now_ms - least("keptMs", $2 * 86400000::bigint)) / "bucketMs" * "bucketMs", now_ms, "bucketMs") at_ms,
    lateral (select 1.2 + sin(at_ms * 2 * pi() / 86400000)) swell (load),
    lateral (select load * case when hashtext(id || at_ms) % 60 = 0 then 12 else 1 end) spike (peak)
  where now_ms - at_ms not between 48 * 3600000 and 54 * 3600000
  order by at_ms
  on conflict do nothing`;

// It follows the history's swell. The nth table has an nth of the first one's changes, and all of them have under four times.
const WORKLOAD = `
  insert into tailrace.workload_history (pipeline_id, bucket_ms, at_ms, workload)
  select id, bucket_ms, at_ms, json_build_object(
    'timeMs', json_build_object('locked', 0, 'writing', 4 * ms, 'decoding', 2 * ms, 'source', ms, 'idle', bucket_ms - 7 * ms),
    'changes', json_build_object('inserts', 8 * rows, 'updates', 4 * rows, 'deletes', 0),
    'tables', (select coalesce(json_agg(array[oid, 2 * rows / n, rows / n, 0, 0]), '[]') from unnest(oids) with ordinality busy (oid, n)),
    'mostUnlisted', case when cardinality(oids) = ${KEPT_TABLES} then rows / ${KEPT_TABLES} else 0 end)
  from (
    select id, array(select oid from tailrace.pipeline_tables where pipeline_id = id order by oid limit ${KEPT_TABLES}) as oids
    from tailrace.pipelines offset 0
  ) pipeline join tailrace.history on slot_name = 'tailrace_' || id || '_main',
    lateral (select rows_applied / 12, least(rows_applied / 20, bucket_ms / 7)) amounts (rows, ms)
  on conflict do nothing`;

const LOGS = `
  insert into tailrace.logs (pipeline_id, level, code, summary, message, fold_key, count, first_at, at)
  select id, 'warning', 'slow_destination', text, text, md5(n::text), 1, at, at
  from generate_series($1::int * ${LOGS_PER_DAY}, 1, -1) n, tailrace.pipelines,
    lateral (select now() - n * interval '1 day' / ${LOGS_PER_DAY}, 'A batch took ' || n % 50 + 5 || ' s.') entry (at, text)`;

const ACTIVITY = `
  insert into tailrace.activity (pipeline_id, at, kind, summary)
  select id, now() - n * interval '1 day' / ${ACTIVITY_PER_DAY},
    case n % 12 when 0 then 'error' when 5 then 'restart' else 'event' end,
    case n % 12 when 0 then 'The pipeline failed.' when 5 then 'Restarted the pipeline.' 
      else 'public.tenant_' || n % 20 + 1 || '_orders: A column was added.' end
  from generate_series($1::int * ${ACTIVITY_PER_DAY}, 1, -1) n, tailrace.pipelines`;

// They begin at uneven times, and last up to an hour. Every fifth is of a failed table.
const INCIDENTS = `
  insert into tailrace.incidents (id, key, code, severity, title, message, pipeline_id, pipeline, source_id, tables,
    concerned_ids, state, ending, began_at, last_seen_at, checked_at, ended_at, peaks)
  select id || 'x' || n, code || id, code, severity, title, 'public.tenant_1_orders had most of the changes.', id, name,
    source_id, '[{"schema": "public", "name": "tenant_1_orders"}]', array[id], 'ended', 'recovered', began, ended, ended, ended,
    jsonb_build_object('lagMs', jsonb_build_object('value', minutes * 9000, 'atMs', extract(epoch from ended) * 1000, 'slot', null))
  from generate_series($1::int * ${INCIDENTS_PER_DAY}, 1, -1) n, tailrace.pipelines,
    lateral (select abs(hashtext(id || n) % 60) + 1) length (minutes),
    lateral (select now() - (n - minutes / 80.0) * interval '1 day' / ${INCIDENTS_PER_DAY}) beginning (began),
    lateral (select began + minutes * interval '1 minute') finish (ended),
    (values (false, 'lag_growing', 'warning', 'Lag is growing: a slow destination'),
      (true, 'tables_failed', 'critical', 'A table has failed')) kind (is_fifth, code, severity, title)
  where is_fifth = (n % 5 = 0)`;

/** Gives every pipeline of a state store a past of that many days. */
export async function generateHistory(store: TestDatabase, days: number): Promise<void> {
  await store.query(BUCKETS, [JSON.stringify(Object.values(RANGE_SPANS)), days]);
  await store.query(WORKLOAD);
  await store.query(LOGS, [days]);
  await store.query(ACTIVITY, [days]);
  await store.query(INCIDENTS, [days]);
  await store.query(`update tailrace.pipelines set created_at = now() - $1 * interval '1 day'`, [days]);
  await store.query('vacuum analyze');
}
