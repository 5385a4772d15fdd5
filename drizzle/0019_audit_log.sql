CREATE TABLE "tailrace"."audit_entries" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tailrace"."audit_entries_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"at" timestamp (3) with time zone NOT NULL,
	"actor" jsonb NOT NULL,
	"action" text NOT NULL,
	"subject" jsonb,
	"message" text NOT NULL,
	"changes" jsonb NOT NULL,
	"is_confirmed" boolean NOT NULL
);
--> statement-breakpoint
CREATE INDEX "audit_entries_at_id_index" ON "tailrace"."audit_entries" USING btree ("at","id");