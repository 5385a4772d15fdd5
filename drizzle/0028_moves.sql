CREATE TABLE "tailrace"."cutovers" (
	"pipeline_id" text PRIMARY KEY NOT NULL,
	"id" text NOT NULL,
	"state" text DEFAULT 'running' NOT NULL,
	"freeze_source" boolean NOT NULL,
	"started_by" jsonb,
	"started_at" timestamp (3) with time zone NOT NULL,
	"ended_at" timestamp (3) with time zone,
	"steps" jsonb NOT NULL,
	"error" jsonb,
	"frozen_at" timestamp (3) with time zone,
	"was_read_only" text,
	"needs_thaw" boolean DEFAULT false NOT NULL,
	"thaw_error" jsonb,
	"writes_paused_ms" integer,
	"position" text,
	"write_counts" jsonb,
	"late_writes" jsonb
);
--> statement-breakpoint
CREATE TABLE "tailrace"."schema_statuses" (
	"pipeline_id" text PRIMARY KEY NOT NULL,
	"status" jsonb NOT NULL
);
--> statement-breakpoint
ALTER TABLE "tailrace"."pipelines" ADD COLUMN "purpose" text DEFAULT 'report' NOT NULL;--> statement-breakpoint
ALTER TABLE "tailrace"."pipelines" ADD COLUMN "finished_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "tailrace"."cutovers" ADD CONSTRAINT "cutovers_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."schema_statuses" ADD CONSTRAINT "schema_statuses_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."pipelines" ADD CONSTRAINT "pipelines_finished" CHECK (finished_at is null or wanted = 'stopped');--> statement-breakpoint
-- What cdc_ingests shows, two columns to page it by, one that qualifies the lag, and the table's name on the source.
-- The 15 seconds are SILENCE_LIMIT_MS.
create or replace view tailrace.table_ingests as
select
  p.destination ->> 'database' as database_name,
  coalesce(p.destination ->> 'schemaPrefix', '') || coalesce(t.rules #>> '{as,schema}', t.schema) as schema_name,
  coalesce(t.rules #>> '{as,name}', t.name) as table_name,
  source.name as stream_schema,
  p.name as stream_name,
  intake.state,
  case when known.by_worker and intake.state = 'enabled' then t.phase end as phase,
  case when known.by_worker then t.apply_count else 0 end as apply_count,
  case when known.by_worker then t.last_commit_at::timestamptz end as last_commit_time,
  case when known.by_worker and t.last_commit_at is not null
    then greatest(0, extract(epoch from now() - t.last_commit_at) * 1000)::bigint
  end as live_lag_ms,
  (samples.lags_ms ->> measured.slot)::bigint as source_lag_ms,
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
  t.sort_key,
  coalesce(samples.lower_bound_lags ? measured.slot, false) as source_lag_is_lower_bound,
  t.schema as source_schema_name,
  t.name as source_table_name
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
) intake
-- The slot whose lag is the table's. The main slot keeps up whatever happens to a table that it does not feed, and one
-- that someone replaced says nothing of any table. A table that waits for a copy has no place in the WAL to measure from.
cross join lateral (
  select case
    when samples.sampled_at <= now() - interval '15 seconds' or s.failure ->> 'code' = 'slot_lost' then null
    when t.phase = 'backfilling' then null
    when t.slot ->> 'name' is not null then t.slot ->> 'name'
    when t.state in ('live', 'copied') then 'tailrace_' || p.id || '_main'
  end as slot
) measured
-- A move that is finished takes nothing in, and never will, so it is neither enabled nor paused.
where p.finished_at is null;
