import { tableLabel, type TableName } from '@/lib/model/table-name';

export const PIPELINES_PATH = '/database/replication';
export const NEW_PIPELINE_PATH = `${PIPELINES_PATH}/new`;
/** The ID of the tables list on a pipeline's page. */
export const TABLES_ANCHOR = 'tables';

export function pipelinePath(pipelineId: string): string {
  return `${PIPELINES_PATH}/${pipelineId}`;
}

export function editPipelinePath(pipelineId: string, { advanced = false } = {}): string {
  return `${pipelinePath(pipelineId)}/edit${advanced ? '?advanced=1' : ''}`;
}

export function logsPath(pipelineId: string, table?: TableName): string {
  const query = new URLSearchParams({ pipeline: pipelineId, ...(table && { table: tableLabel(table) }) });
  return `/logs/replication?${query.toString()}`;
}

export function editSourcePath(sourceId: string): string {
  return `/database/sources?edit=${sourceId}`;
}
