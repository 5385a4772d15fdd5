CREATE TABLE "tailrace"."publication_checks" (
	"source_id" text PRIMARY KEY NOT NULL,
	"checked_at" timestamp (3) with time zone NOT NULL,
	"blocking" jsonb NOT NULL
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
ALTER TABLE "tailrace"."pipeline_tables" ADD COLUMN "copied_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "tailrace"."pipeline_tables" ADD COLUMN "differs" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "tailrace"."publication_checks" ADD CONSTRAINT "publication_checks_source_id_sources_id_fk" FOREIGN KEY ("source_id") REFERENCES "tailrace"."sources"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."verification_schedules" ADD CONSTRAINT "verification_schedules_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."verifications" ADD CONSTRAINT "verifications_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."verified_tables" ADD CONSTRAINT "verified_tables_verification_id_verifications_id_fk" FOREIGN KEY ("verification_id") REFERENCES "tailrace"."verifications"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "verifications_pipeline_id_started_at_index" ON "tailrace"."verifications" USING btree ("pipeline_id","started_at");--> statement-breakpoint
CREATE UNIQUE INDEX "verifications_running" ON "tailrace"."verifications" USING btree ("pipeline_id") WHERE state = 'running';