import { defineConfig } from 'drizzle-kit';

export default defineConfig({
  dialect: 'postgresql',
  // Not columns.ts: the migrator makes the Postgres schema itself, to keep its own table there.
  schema: './lib/store/schema/{access,alerts,wanted,observed,journal}.ts',
  out: './drizzle',
  casing: 'snake_case',
});
