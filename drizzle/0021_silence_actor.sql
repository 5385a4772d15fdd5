ALTER TABLE "tailrace"."alert_silences" ALTER COLUMN "by" SET DATA TYPE jsonb
  USING jsonb_build_object('kind', 'token', 'id', null, 'name', "by");
