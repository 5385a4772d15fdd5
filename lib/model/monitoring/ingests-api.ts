import { z } from 'zod';

const errorSummarySchema = z.string().nullable().describe('Not in the view. The same error with no row values.');

export const ingestSchema = z
  .object({
    database_name: z.string(),
    schema_name: z.string(),
    table_name: z.string(),
    stream_schema: z.string(),
    stream_name: z.string(),
    state: z.enum(['enabled', 'paused', 'error']),
    phase: z.enum(['backfilling', 'streaming']).nullable(),
    apply_count: z.number(),
    last_commit_time: z.string().nullable(),
    live_lag_ms: z.number().nullable(),
    source_lag_ms: z.number().nullable(),
    last_error: z.string().nullable(),
    error_count: z.number(),
    last_cascade_time: z.string().nullable(),
    cascade_lag_ms: z.number().nullable(),
    cascade_leftover_tablets: z.number().nullable(),
    cascade_count: z.number().nullable(),
    last_cascade_error: z.string().nullable(),
    has_worker: z.boolean(),
    pipeline_id: z.string(),
    source_schema_name: z.string().describe("Not in the view. The table's schema on the source, which has no prefix."),
    source_table_name: z.string().describe("Not in the view. The table's name on the source, whatever rules call it."),
    is_paused: z.boolean().describe('Not in the view. An operator has paused this table, whatever its pipeline does.'),
    source_lag_is_lower_bound: z
      .boolean()
      .optional()
      .describe('Not in the view. The lag began while nothing was sampling, and so is at least `source_lag_ms`.'),
    last_error_summary: errorSummarySchema,
    last_cascade_error_summary: errorSummarySchema,
  })
  .meta({ id: 'Ingest', description: 'A row of the `cdc_ingests` view.' });
export type Ingest = z.infer<typeof ingestSchema>;

export const ingestPageSchema = z
  .object({
    ingests: z.array(ingestSchema).describe('The unhealthy first, and then the paused.'),
    total: z.number().describe('How many match the filter.'),
  })
  .meta({ id: 'IngestPage' });
export type IngestPage = z.infer<typeof ingestPageSchema>;
