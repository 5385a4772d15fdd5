ALTER TABLE "tailrace"."shares" ADD COLUMN "creator" jsonb;--> statement-breakpoint
ALTER TABLE "tailrace"."tokens" ADD COLUMN "creator" jsonb;