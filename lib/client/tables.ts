import type { TablePage } from '@/lib/model/pipelines/api';
import type { TableState } from '@/lib/model/states';
import { live, posted, type ApiQuery } from './queries';
import { action } from './request';

export interface TableFilter {
  search?: string;
  state?: TableState | null;
  offset?: number;
  limit?: number;
}

export function pipelineTablesQuery(pipelineId: string, filter: TableFilter = {}): ApiQuery<TablePage> {
  const { search, state, offset = 0, limit } = filter;
  return live('/v1/pipelines/[id]/tables')(pipelineId, { search: search?.trim(), state, offset, limit });
}

export const restartEstimateQuery = posted('/v1/pipelines/[id]/tables/restart-estimate');
export const repairEstimateQuery = posted('/v1/pipelines/[id]/tables/repair-estimate');
export const restartTables = action('POST', '/v1/pipelines/[id]/tables/restart');
export const repairTables = action('POST', '/v1/pipelines/[id]/tables/repair');
export const pauseTables = action('POST', '/v1/pipelines/[id]/tables/pause');
export const resumeTables = action('POST', '/v1/pipelines/[id]/tables/resume');
