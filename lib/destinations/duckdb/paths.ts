import { join } from 'node:path';
import { pathInDataDir } from './definition';

export interface DuckdbPlace {
  dataDir: string;
  database: string;
}

export function duckdbPath({ dataDir, database }: DuckdbPlace): string {
  return join(dataDir, pathInDataDir(database));
}

export function stagingPath({ dataDir, database }: DuckdbPlace, pipelineId: string): string {
  return join(dataDir, 'duckdb', 'staging', database, pipelineId);
}
