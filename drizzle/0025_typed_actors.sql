-- The sample acted under a name of its own. All other actors were tokens, of which only the names were kept.
UPDATE "tailrace"."activity" SET "actor" = NULL
  WHERE "actor" = 'sample' AND "pipeline_id" IN (SELECT "id" FROM "tailrace"."pipelines" WHERE "is_sample");--> statement-breakpoint
ALTER TABLE "tailrace"."alert_settings" ALTER COLUMN "muted_by" SET DATA TYPE jsonb
  USING CASE WHEN "muted_by" IS NOT NULL THEN jsonb_build_object('kind', 'token', 'id', NULL, 'name', "muted_by") END;--> statement-breakpoint
ALTER TABLE "tailrace"."incident_moments" ALTER COLUMN "actor" SET DATA TYPE jsonb
  USING CASE WHEN "actor" IS NOT NULL THEN jsonb_build_object('kind', 'token', 'id', NULL, 'name', "actor") END;--> statement-breakpoint
ALTER TABLE "tailrace"."activity" ALTER COLUMN "actor" SET DATA TYPE jsonb
  USING CASE WHEN "actor" IS NOT NULL THEN jsonb_build_object('kind', 'token', 'id', NULL, 'name', "actor") END;--> statement-breakpoint
ALTER TABLE "tailrace"."verifications" ALTER COLUMN "started_by" SET DATA TYPE jsonb
  USING CASE WHEN "started_by" IS NOT NULL THEN jsonb_build_object('kind', 'token', 'id', NULL, 'name', "started_by") END;