ALTER TABLE "tailrace"."leftover_slots" ALTER COLUMN "secret" DROP NOT NULL;--> statement-breakpoint
-- Whoever deleted these sources was told that their passwords were forgotten.
UPDATE "tailrace"."leftover_slots" SET "secret" = NULL WHERE "source_id" NOT IN (SELECT "id" FROM "tailrace"."sources");
