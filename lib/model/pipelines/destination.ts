import type { ConnectionSettings } from '../sources/connection';

/** Where a destination keeps what Tailrace knows about it. */
export const BOOKKEEPING_SCHEMA = '_tailrace';

export interface PostgresSettings {
  type: 'postgres';
  connection: ConnectionSettings;
  /** Put before each schema's name, so that several sources can share one database. Empty for none. */
  schemaPrefix: string;
}

export interface DuckdbSettings {
  type: 'duckdb';
  /** The file's name, less its extension. */
  database: string;
  /** Intake pauses while this much awaits the cascade. */
  maxStagedBytes: number;
  /** The data folder of the process that is given these settings. */
  dataDir: string;
}

export interface ClickhouseSettings {
  type: 'clickhouse';
  url: string;
  user: string;
  password: string;
  database: string;
}

/** A destination with its secrets. It never leaves the server. */
export type DestinationSettings = PostgresSettings | DuckdbSettings | ClickhouseSettings;
