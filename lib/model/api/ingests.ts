/** A row of the `cdc_ingests` view. */
export interface Ingest {
  database_name: string;
  schema_name: string;
  table_name: string;
  stream_schema: string;
  stream_name: string;
  state: 'enabled' | 'paused' | 'error';
  phase: 'backfilling' | 'streaming' | null;
  apply_count: number;
  last_commit_time: string | null;
  live_lag_ms: number | null;
  source_lag_ms: number | null;
  last_error: string | null;
  error_count: number;
  last_cascade_time: string | null;
  cascade_lag_ms: number | null;
  cascade_leftover_tablets: number | null;
  cascade_count: number | null;
  last_cascade_error: string | null;
  has_worker: boolean;
  pipeline_id: string;
}

export interface IngestPage {
  /** The unhealthy first. */
  ingests: Ingest[];
  /** How many match the filter. */
  total: number;
}
