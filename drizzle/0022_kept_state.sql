CREATE TABLE "tailrace"."kept_entries" (
	"pipeline_id" text NOT NULL,
	"name" text NOT NULL,
	"json" text NOT NULL,
	CONSTRAINT "kept_entries_pipeline_id_name_pk" PRIMARY KEY("pipeline_id","name")
);
--> statement-breakpoint
CREATE TABLE "tailrace"."kept_states" (
	"pipeline_id" text PRIMARY KEY NOT NULL,
	"epoch" bigint NOT NULL,
	"turn" integer DEFAULT 1 NOT NULL
);
--> statement-breakpoint
ALTER TABLE "tailrace"."kept_entries" ADD CONSTRAINT "kept_entries_pipeline_id_kept_states_pipeline_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."kept_states"("pipeline_id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."kept_states" ADD CONSTRAINT "kept_states_pipeline_id_pipelines_id_fk" FOREIGN KEY ("pipeline_id") REFERENCES "tailrace"."pipelines"("id") ON DELETE cascade ON UPDATE no action;