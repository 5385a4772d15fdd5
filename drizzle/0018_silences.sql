CREATE TABLE "tailrace"."alert_silences" (
	"id" text PRIMARY KEY NOT NULL,
	"pipeline_id" text,
	"source_id" text,
	"code" text,
	"reason" text NOT NULL,
	"by" text NOT NULL,
	"starts_at" timestamp (3) with time zone NOT NULL,
	"ends_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "tailrace"."alert_silences" ADD CONSTRAINT "alert_silences_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."alert_silences" ADD CONSTRAINT "alert_silences_source_id_sources_id_fk" FOREIGN KEY ("source_id") REFERENCES "tailrace"."sources"("id") ON DELETE cascade ON UPDATE no action;