ALTER TABLE "tailrace"."pipeline_status" ADD COLUMN "table_tallies" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "tailrace"."pipeline_tables" ADD COLUMN "sort_key" text GENERATED ALWAYS AS (regexp_replace(regexp_replace(translate(lower("schema" || chr(1) || "name"), '_', ' '), '[0-9]+', repeat('0', 19) || '\&', 'g'), '0*([0-9]{20})', '\1', 'g')) STORED NOT NULL;--> statement-breakpoint
ALTER TABLE "tailrace"."verified_tables" ADD COLUMN "sort_key" text GENERATED ALWAYS AS (regexp_replace(regexp_replace(translate(lower("schema" || chr(1) || "name"), '_', ' '), '[0-9]+', repeat('0', 19) || '\&', 'g'), '0*([0-9]{20})', '\1', 'g')) STORED NOT NULL;--> statement-breakpoint
update tailrace.pipeline_status s set table_tallies = (
  select coalesce(jsonb_agg(tally), '[]') from (
    select t.state as reported, t.phase, t.generation < greatest(p.generation, wish.generation) as "restartPending",
      coalesce(wish.paused, false) as "pauseWanted", t.epoch, count(*),
      coalesce((array_agg(t.schema || '.' || t.name order by t.sort_key collate "C") filter (where t.state = 'error'))[:3], '{}') as labels,
      bool_or(coalesce(t.failure -> 'nextRetryAt' = 'null', false)) as "hasEndedIntake",
      count(*) filter (where t.differs) as "differentCount",
      coalesce((array_agg(t.schema || '.' || t.name order by t.sort_key collate "C") filter (where t.differs))[:3], '{}') as "differentLabels"
    from tailrace.pipeline_tables t
    join tailrace.pipelines p on p.id = t.pipeline_id
    left join tailrace.table_wishes wish on wish.pipeline_id = p.id and wish.oid = t.oid
    where p.id = s.pipeline_id
    group by 1, 2, 3, 4, 5
  ) tally
);--> statement-breakpoint
-- What cdc_ingests shows, and two columns to page it by. The 15 seconds are SILENCE_LIMIT_MS.
create view tailrace.table_ingests as
select
  p.destination ->> 'database' as database_name,
  coalesce(p.destination ->> 'schemaPrefix', '') || t.schema as schema_name,
  t.name as table_name,
  source.name as stream_schema,
  p.name as stream_name,
  intake.state,
  case when known.by_worker and intake.state = 'enabled' then t.phase end as phase,
  case when known.by_worker then t.apply_count else 0 end as apply_count,
  case when known.by_worker then t.last_commit_at::timestamptz end as last_commit_time,
  case when known.by_worker and t.last_commit_at is not null
    then greatest(0, extract(epoch from now() - t.last_commit_at) * 1000)::bigint
  end as live_lag_ms,
  case when samples.sampled_at > now() - interval '15 seconds'
    then (samples.lags_ms ->> coalesce(t.slot ->> 'name', 'tailrace_' || p.id || '_main'))::bigint
  end as source_lag_ms,
  coalesce(
    ended.reason,
    case when (s.failure ->> 'since')::timestamptz > (outstanding.table_failure ->> 'since')::timestamptz then s.failure end,
    outstanding.table_failure,
    s.failure
  ) ->> 'message' as last_error,
  (case when known.by_worker then t.incident_count else 0 end
    + case when worker.is_alive then s.incident_count else 0 end)::bigint as error_count,
  (staged.cascade ->> 'lastAt')::timestamptz as last_cascade_time,
  case when staged.cascade ->> 'lastAt' is not null
    then greatest(0, extract(epoch from now() - (staged.cascade ->> 'lastAt')::timestamptz) * 1000)::bigint
  end as cascade_lag_ms,
  (staged.cascade ->> 'leftoverBatches')::bigint as cascade_leftover_tablets,
  case when known.by_worker then (staged.cascade ->> 'count')::bigint end as cascade_count,
  case
    when known.by_worker then staged.cascade ->> 'error'
    when outstanding.table_failure ->> 'step' = 'cascade' then outstanding.table_failure ->> 'message'
    when s.failure ->> 'step' = 'cascade' then s.failure ->> 'message'
  end as last_cascade_error,
  worker.is_alive as has_worker,
  p.id as pipeline_id,
  t.oid,
  t.sort_key
from tailrace.pipeline_tables t
join tailrace.pipelines p on p.id = t.pipeline_id
join tailrace.pipeline_status s on s.pipeline_id = p.id
join tailrace.sources source on source.id = p.source_id
left join tailrace.source_samples samples on samples.source_id = p.source_id
left join tailrace.table_wishes wish on wish.pipeline_id = p.id and wish.oid = t.oid
cross join lateral (
  select s.has_process and s.revision = p.revision and s.reported_at > now() - interval '15 seconds' as is_alive
) worker
cross join lateral (select worker.is_alive and t.epoch = s.epoch as by_worker) known
-- Only DuckDB stages changes.
cross join lateral (select case when p.destination ->> 'type' = 'duckdb' then t.cascade end as cascade) staged
-- A restart that is on its way puts an end to the table's failure.
cross join lateral (
  select case when t.generation >= greatest(p.generation, wish.generation) then t.failure end as table_failure
) outstanding
cross join lateral (
  select case
    when t.state = 'error' and outstanding.table_failure -> 'nextRetryAt' = 'null' then outstanding.table_failure
    when s.failure -> 'nextRetryAt' = 'null' and (p.wanted = 'stopped' or s.revision = p.revision) then s.failure
  end as reason
) ended
cross join lateral (
  select case
    when ended.reason is not null then 'error'
    when p.wanted = 'stopped' or wish.paused then 'paused'
    else 'enabled'
  end as state
) intake;--> statement-breakpoint
create or replace view tailrace.cdc_ingests as
select database_name, schema_name, table_name, stream_schema, stream_name, state, phase, apply_count, last_commit_time,
  live_lag_ms, source_lag_ms, last_error, error_count, last_cascade_time, cascade_lag_ms, cascade_leftover_tablets,
  cascade_count, last_cascade_error, has_worker, pipeline_id
from tailrace.table_ingests;
