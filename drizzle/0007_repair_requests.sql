ALTER TABLE "tailrace"."pipelines" ADD COLUMN "restart_generation" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tailrace"."table_wishes" ADD COLUMN "restart_generation" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
-- Every request so far was for a restart.
update tailrace.pipelines set restart_generation = generation;--> statement-breakpoint
update tailrace.table_wishes set restart_generation = generation;
