import { defineConfig } from 'drizzle-kit';

export default defineConfig({
  dialect: 'postgresql',
  // Not columns.ts: the migrator makes the Postgres schema itself, to keep its own table there.
  schema:
    './lib/store/schema/{access,advice,alerts,audit,incidents,kept-state,moves,wanted,observed,journal,verifications}.ts',
  out: './drizzle',
  casing: 'snake_case',
});
