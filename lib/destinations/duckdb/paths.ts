import { join } from 'node:path';
import type { DuckdbSettings } from '@/lib/model/destination';

type Place = Pick<DuckdbSettings, 'dataDir' | 'database'>;

export function databasePath({ dataDir, database }: Place): string {
  return join(dataDir, 'duckdb', `${database}.duckdb`);
}

export function stagingPath({ dataDir, database }: Place, pipelineId: string): string {
  return join(dataDir, 'duckdb', 'staging', database, pipelineId);
}
