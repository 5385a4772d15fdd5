CREATE TABLE "tailrace"."installation" (
	"id" integer PRIMARY KEY DEFAULT 1 NOT NULL,
	"key_check" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."sessions" (
	"hash" text PRIMARY KEY NOT NULL,
	"token_id" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."shares" (
	"id" text PRIMARY KEY NOT NULL,
	"pipeline_id" text NOT NULL,
	"hash" text NOT NULL,
	"created_by" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "shares_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "tailrace"."tokens" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"role" text NOT NULL,
	"hash" text NOT NULL,
	"is_first" boolean DEFAULT false NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"created_by" text,
	"last_used_at" timestamp (3) with time zone,
	CONSTRAINT "tokens_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "tailrace"."publication_checks" (
	"source_id" text PRIMARY KEY NOT NULL,
	"checked_at" timestamp (3) with time zone NOT NULL,
	"blocking" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."alert_channels" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"type" text NOT NULL,
	"secret" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"last_delivered_at" timestamp (3) with time zone,
	"last_error" text
);
--> statement-breakpoint
CREATE TABLE "tailrace"."alert_deliveries" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tailrace"."alert_deliveries_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"channel_id" text NOT NULL,
	"alert" jsonb NOT NULL,
	"state" text DEFAULT 'pending' NOT NULL,
	"attempts" integer DEFAULT 0 NOT NULL,
	"error" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"next_attempt_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"claimed_until" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "tailrace"."alert_events" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tailrace"."alert_events_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"pipeline_id" text NOT NULL,
	"code" text NOT NULL,
	"table_label" text,
	"summary" text NOT NULL,
	"at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"announced_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "tailrace"."alert_settings" (
	"id" integer PRIMARY KEY DEFAULT 1 NOT NULL,
	"thresholds" jsonb DEFAULT '{}'::jsonb NOT NULL,
	"muted_until" timestamp (3) with time zone,
	"muted_by" text,
	"heartbeat_secret" text,
	"heartbeat_tried_at" timestamp (3) with time zone,
	"heartbeat_sent_at" timestamp (3) with time zone,
	"heartbeat_error" text,
	"checked_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "tailrace"."alerts" (
	"key" text PRIMARY KEY NOT NULL,
	"tracked" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."activity" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tailrace"."activity_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"pipeline_id" text NOT NULL,
	"at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"actor" text,
	"kind" text NOT NULL,
	"summary" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."history" (
	"source_id" text NOT NULL,
	"slot_name" text NOT NULL,
	"bucket_ms" integer NOT NULL,
	"at_ms" bigint NOT NULL,
	"waiting_to_sync_bytes" bigint,
	"lag_ms" bigint,
	"retained_bytes" bigint,
	"wal_retention_remaining_bytes" bigint,
	"measured_ms" integer NOT NULL,
	"source_wal_bytes" bigint NOT NULL,
	"confirmed_bytes" bigint NOT NULL,
	"rows_applied" bigint NOT NULL,
	CONSTRAINT "history_source_id_slot_name_bucket_ms_at_ms_pk" PRIMARY KEY("source_id","slot_name","bucket_ms","at_ms")
);
--> statement-breakpoint
CREATE TABLE "tailrace"."logs" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tailrace"."logs_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"pipeline_id" text NOT NULL,
	"table_schema" text,
	"table_name" text,
	"level" text NOT NULL,
	"code" text NOT NULL,
	"summary" text NOT NULL,
	"message" text NOT NULL,
	"hint" text,
	"fold_key" text NOT NULL,
	"count" integer NOT NULL,
	"first_at" timestamp (3) with time zone NOT NULL,
	"at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."replica_history" (
	"source_id" text NOT NULL,
	"replica_id" text NOT NULL,
	"bucket_ms" integer NOT NULL,
	"at_ms" bigint NOT NULL,
	"write_lag_bytes" bigint,
	"flush_lag_bytes" bigint,
	"replay_lag_bytes" bigint,
	"write_lag_ms" bigint,
	"flush_lag_ms" bigint,
	"replay_lag_ms" bigint,
	CONSTRAINT "replica_history_source_id_replica_id_bucket_ms_at_ms_pk" PRIMARY KEY("source_id","replica_id","bucket_ms","at_ms")
);
--> statement-breakpoint
CREATE TABLE "tailrace"."duckdb_homes" (
	"database" text PRIMARY KEY NOT NULL,
	"folder_id" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."pipeline_status" (
	"pipeline_id" text PRIMARY KEY NOT NULL,
	"epoch" bigint DEFAULT 0 NOT NULL,
	"revision" integer DEFAULT 0 NOT NULL,
	"has_process" boolean DEFAULT false NOT NULL,
	"state" text DEFAULT 'stopped' NOT NULL,
	"failure" jsonb,
	"incident_count" integer DEFAULT 0 NOT NULL,
	"checked_in_at" timestamp (3) with time zone,
	"cascade" jsonb,
	"applied_position" bigint,
	"rows_applied" bigint DEFAULT 0 NOT NULL,
	"reported_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."pipeline_tables" (
	"pipeline_id" text NOT NULL,
	"oid" bigint NOT NULL,
	"schema" text NOT NULL,
	"name" text NOT NULL,
	"epoch" bigint DEFAULT 0 NOT NULL,
	"state" text DEFAULT 'queued' NOT NULL,
	"generation" bigint DEFAULT 0 NOT NULL,
	"phase" text DEFAULT 'backfilling' NOT NULL,
	"failure" jsonb,
	"slot" jsonb,
	"copy" jsonb,
	"last_copy" jsonb,
	"size_bytes" bigint,
	"incident_count" integer DEFAULT 0 NOT NULL,
	"apply_count" bigint DEFAULT 0 NOT NULL,
	"last_commit_at" timestamp (3) with time zone,
	"cascade" jsonb,
	"inserts" bigint DEFAULT 0 NOT NULL,
	"updates" bigint DEFAULT 0 NOT NULL,
	"deletes" bigint DEFAULT 0 NOT NULL,
	"last_change_at" timestamp (3) with time zone,
	"copied_at" timestamp (3) with time zone,
	"differs" boolean DEFAULT false NOT NULL,
	CONSTRAINT "pipeline_tables_pipeline_id_oid_pk" PRIMARY KEY("pipeline_id","oid")
);
--> statement-breakpoint
CREATE TABLE "tailrace"."replicas" (
	"source_id" text NOT NULL,
	"id" text NOT NULL,
	"name" text NOT NULL,
	"address" text,
	"slot_name" text,
	"pid" integer NOT NULL,
	"last_seen_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "replicas_source_id_id_pk" PRIMARY KEY("source_id","id")
);
--> statement-breakpoint
CREATE TABLE "tailrace"."report_receipts" (
	"pipeline_id" text NOT NULL,
	"epoch" bigint NOT NULL,
	"sequence" integer NOT NULL,
	"received_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "report_receipts_pipeline_id_epoch_pk" PRIMARY KEY("pipeline_id","epoch")
);
--> statement-breakpoint
CREATE TABLE "tailrace"."source_samples" (
	"source_id" text PRIMARY KEY NOT NULL,
	"sampled_at" timestamp (3) with time zone NOT NULL,
	"trail" jsonb NOT NULL,
	"trends" jsonb NOT NULL,
	"lags_ms" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."verification_schedules" (
	"pipeline_id" text PRIMARY KEY NOT NULL,
	"every_hours" integer NOT NULL,
	"next_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."verifications" (
	"id" text PRIMARY KEY NOT NULL,
	"pipeline_id" text NOT NULL,
	"state" text DEFAULT 'running' NOT NULL,
	"started_by" text,
	"started_at" timestamp (3) with time zone NOT NULL,
	"ended_at" timestamp (3) with time zone,
	"lsn" text,
	"compared_at" timestamp (3) with time zone,
	"progress" real DEFAULT 0 NOT NULL,
	"error" jsonb,
	"counts" jsonb DEFAULT '{"different":0,"skipped":0,"equal":0}'::jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."verified_tables" (
	"verification_id" text NOT NULL,
	"oid" bigint NOT NULL,
	"schema" text NOT NULL,
	"name" text NOT NULL,
	"result" text NOT NULL,
	"reason" text,
	"source_rows" bigint,
	"destination_rows" bigint,
	"examples" jsonb NOT NULL,
	CONSTRAINT "verified_tables_verification_id_oid_pk" PRIMARY KEY("verification_id","oid")
);
--> statement-breakpoint
CREATE TABLE "tailrace"."leftover_claims" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tailrace"."leftover_claims_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"pipeline_id" text NOT NULL,
	"destination" jsonb NOT NULL,
	"destination_secret" text NOT NULL,
	"destination_identity" jsonb,
	"last_error" text,
	"left_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."leftover_slots" (
	"pipeline_id" text PRIMARY KEY NOT NULL,
	"pipeline_name" text NOT NULL,
	"source_id" text NOT NULL,
	"source_name" text NOT NULL,
	"address" jsonb NOT NULL,
	"secret" text NOT NULL,
	"slots" text[] NOT NULL,
	"last_error" text,
	"deleted_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."pipelines" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"source_id" text NOT NULL,
	"publication" text NOT NULL,
	"destination" jsonb NOT NULL,
	"destination_secret" text NOT NULL,
	"destination_identity" jsonb,
	"writes_to_source_server" boolean DEFAULT false NOT NULL,
	"settings" jsonb NOT NULL,
	"replaceable_tables" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"wanted" text DEFAULT 'stopped' NOT NULL,
	"revision" integer DEFAULT 0 NOT NULL,
	"intent" text DEFAULT 'start' NOT NULL,
	"requested_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"generation" bigint DEFAULT 0 NOT NULL,
	"slot_generation" bigint DEFAULT 0 NOT NULL,
	"cascade_request" bigint DEFAULT 0 NOT NULL,
	"is_sample" boolean DEFAULT false NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."sample" (
	"id" integer PRIMARY KEY DEFAULT 1 NOT NULL,
	"wanted" boolean DEFAULT false NOT NULL,
	"wanted_troubles" text[] DEFAULT '{}' NOT NULL,
	"request_count" integer DEFAULT 0 NOT NULL,
	"state" text DEFAULT 'absent' NOT NULL,
	"progress" text,
	"error" text,
	"pipeline_id" text,
	"active_troubles" text[] DEFAULT '{}' NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."sources" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"address" jsonb NOT NULL,
	"secret" text NOT NULL,
	"identity" jsonb,
	"is_sample" boolean DEFAULT false NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tailrace"."table_wishes" (
	"pipeline_id" text NOT NULL,
	"oid" bigint NOT NULL,
	"generation" bigint DEFAULT 0 NOT NULL,
	"paused" boolean DEFAULT false NOT NULL,
	CONSTRAINT "table_wishes_pipeline_id_oid_pk" PRIMARY KEY("pipeline_id","oid")
);
--> statement-breakpoint
ALTER TABLE "tailrace"."sessions" ADD CONSTRAINT "sessions_token_id_tokens_id_fk" FOREIGN KEY ("token_id") REFERENCES "tailrace"."tokens"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."shares" ADD CONSTRAINT "shares_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."publication_checks" ADD CONSTRAINT "publication_checks_source_id_sources_id_fk" FOREIGN KEY ("source_id") REFERENCES "tailrace"."sources"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."alert_deliveries" ADD CONSTRAINT "alert_deliveries_channel_id_alert_channels_id_fk" FOREIGN KEY ("channel_id") REFERENCES "tailrace"."alert_channels"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."alert_events" ADD CONSTRAINT "alert_events_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."activity" ADD CONSTRAINT "activity_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."history" ADD CONSTRAINT "history_source_id_sources_id_fk" FOREIGN KEY ("source_id") REFERENCES "tailrace"."sources"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."logs" ADD CONSTRAINT "logs_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."replica_history" ADD CONSTRAINT "replica_history_source_id_replica_id_replicas_source_id_id_fk" FOREIGN KEY ("source_id","replica_id") REFERENCES "tailrace"."replicas"("source_id","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."pipeline_status" ADD CONSTRAINT "pipeline_status_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."pipeline_tables" ADD CONSTRAINT "pipeline_tables_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."replicas" ADD CONSTRAINT "replicas_source_id_sources_id_fk" FOREIGN KEY ("source_id") REFERENCES "tailrace"."sources"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."report_receipts" ADD CONSTRAINT "report_receipts_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."source_samples" ADD CONSTRAINT "source_samples_source_id_sources_id_fk" FOREIGN KEY ("source_id") REFERENCES "tailrace"."sources"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."verification_schedules" ADD CONSTRAINT "verification_schedules_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."verifications" ADD CONSTRAINT "verifications_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."verified_tables" ADD CONSTRAINT "verified_tables_verification_id_verifications_id_fk" FOREIGN KEY ("verification_id") REFERENCES "tailrace"."verifications"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."pipelines" ADD CONSTRAINT "pipelines_source_id_sources_id_fk" FOREIGN KEY ("source_id") REFERENCES "tailrace"."sources"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."table_wishes" ADD CONSTRAINT "table_wishes_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "shares_pipeline_id_index" ON "tailrace"."shares" USING btree ("pipeline_id");--> statement-breakpoint
CREATE UNIQUE INDEX "tokens_one_first" ON "tailrace"."tokens" USING btree ("is_first") WHERE is_first;--> statement-breakpoint
CREATE INDEX "alert_deliveries_channel_id_id_index" ON "tailrace"."alert_deliveries" USING btree ("channel_id","id") WHERE state = 'pending';--> statement-breakpoint
CREATE INDEX "activity_pipeline_id_at_id_index" ON "tailrace"."activity" USING btree ("pipeline_id","at","id");--> statement-breakpoint
CREATE INDEX "logs_at_id_index" ON "tailrace"."logs" USING btree ("at","id");--> statement-breakpoint
CREATE INDEX "logs_pipeline_id_at_id_index" ON "tailrace"."logs" USING btree ("pipeline_id","at","id");--> statement-breakpoint
CREATE INDEX "logs_pipeline_id_fold_key_index" ON "tailrace"."logs" USING btree ("pipeline_id","fold_key");--> statement-breakpoint
CREATE INDEX "verifications_pipeline_id_started_at_index" ON "tailrace"."verifications" USING btree ("pipeline_id","started_at");--> statement-breakpoint
CREATE UNIQUE INDEX "verifications_running" ON "tailrace"."verifications" USING btree ("pipeline_id") WHERE state = 'running';--> statement-breakpoint
CREATE UNIQUE INDEX "pipelines_name" ON "tailrace"."pipelines" USING btree (lower("name")) WHERE not is_sample;--> statement-breakpoint
CREATE UNIQUE INDEX "sources_name" ON "tailrace"."sources" USING btree (lower("name")) WHERE not is_sample;