import type { SourceReplication } from '@/lib/model/monitoring/api';
import { sourceReplicationPath } from '@/lib/model/monitoring/replication-paths';
import { rangeParams, type TimeRange } from '@/lib/model/monitoring/time-range';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';

export const PIPELINES_PATH = '/database/replication';
export const SOURCES_PATH = '/database/sources';
export const LOGS_PATH = '/logs/replication';

export const ROOT_CRUMB = { label: 'Replication', href: PIPELINES_PATH };
/** The ID of the tables list on a pipeline's page. */
export const TABLES_ANCHOR = 'tables';

export function pipelinePath(pipelineId: string): string {
  return `${PIPELINES_PATH}/${pipelineId}`;
}

export function cutoverPath(pipelineId: string): string {
  return `${pipelinePath(pipelineId)}?tab=cutover`;
}

export function newPipelinePath(sourceId?: string): string {
  return `${PIPELINES_PATH}/new${sourceId ? `?source=${sourceId}` : ''}`;
}

export function editPipelinePath(pipelineId: string, { advanced = false } = {}): string {
  return `${pipelinePath(pipelineId)}/edit${advanced ? '?advanced=1' : ''}`;
}

export function logsPath(pipelineId: string, table?: TableName, range?: TimeRange): string {
  const query = new URLSearchParams({
    pipeline: pipelineId,
    ...(table && { table: tableLabel(table) }),
    ...rangeParams(range),
  });
  return `${LOGS_PATH}?${query.toString()}`;
}

export function editSourcePath(sourceId: string): string {
  return `${SOURCES_PATH}?edit=${sourceId}`;
}

export function breadcrumbsTo({ sourceId, sourceName }: SourceReplication): (typeof ROOT_CRUMB)[] {
  return [ROOT_CRUMB, { label: sourceName, href: sourceReplicationPath(sourceId) }];
}
