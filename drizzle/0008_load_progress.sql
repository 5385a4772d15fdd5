ALTER TABLE "tailrace"."pipeline_tables" ADD COLUMN "pace" jsonb;--> statement-breakpoint
ALTER TABLE "tailrace"."pipeline_tables" ADD COLUMN "load_starts" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tailrace"."pipeline_tables" ADD COLUMN "snapshot_since" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "tailrace"."pipeline_tables" ADD COLUMN "is_repairable" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "tailrace"."pipeline_tables" ADD COLUMN "last_repair" jsonb;--> statement-breakpoint
-- A copy that an earlier release left unfinished cannot resume, so its progress is void. A table that such a release
-- has loaded can be repaired, which a dialog needs to know before any process has reported it.
UPDATE "tailrace"."pipeline_tables" SET "copy" = null, "is_repairable" = coalesce(not "started_empty", "phase" = 'streaming');
