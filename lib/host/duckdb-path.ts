import { join } from 'node:path';

export interface DuckdbPlace {
  dataDir: string;
  database: string;
}

export function duckdbPath({ dataDir, database }: DuckdbPlace): string {
  return join(dataDir, 'duckdb', `${database}.duckdb`);
}

export function stagingPath({ dataDir, database }: DuckdbPlace, pipelineId: string): string {
  return join(dataDir, 'duckdb', 'staging', database, pipelineId);
}
