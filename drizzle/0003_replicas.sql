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
ALTER TABLE "tailrace"."replica_history" ADD CONSTRAINT "replica_history_source_id_replica_id_replicas_source_id_id_fk" FOREIGN KEY ("source_id","replica_id") REFERENCES "tailrace"."replicas"("source_id","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tailrace"."replicas" ADD CONSTRAINT "replicas_source_id_sources_id_fk" FOREIGN KEY ("source_id") REFERENCES "tailrace"."sources"("id") ON DELETE cascade ON UPDATE no action;