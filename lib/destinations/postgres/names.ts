import type { TableName } from '@/lib/model/table-name';

export const MAX_NAME_BYTES = 63;

export function destinationName(schemaPrefix: string, { schema, name }: TableName): TableName {
  return { schema: schemaPrefix + schema, name };
}

/** Every table that a pipeline is still loading has a name that begins so. */
export function stagingPrefix(pipelineId: string): string {
  return `_tailrace_${pipelineId}_load_`;
}

export function applicationName(pipelineId: string): string {
  return `tailrace ${pipelineId} writer`;
}
