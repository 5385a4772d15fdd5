ALTER TABLE "tailrace"."alert_channels" ADD COLUMN "settings" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "tailrace"."alert_channels" ADD COLUMN "signing_secret" text;--> statement-breakpoint
ALTER TABLE "tailrace"."alert_channels" ADD COLUMN "severities" text[] DEFAULT '{"critical","warning","info"}' NOT NULL;--> statement-breakpoint
ALTER TABLE "tailrace"."alert_channels" ADD COLUMN "pipeline_ids" text[];