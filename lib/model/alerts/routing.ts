import type { Severity } from '../states';

export interface Routing {
  severities: Severity[];
  /** Null for all, also those made later. */
  pipelineIds: string[] | null;
  /** The sources of those pipelines. */
  sourceIds: string[];
}

/**
 * Whether a channel has chosen an alert, at its present severity. An alert with no pipeline goes to the channels of its
 * source's pipelines: when the source is unreachable, for example, that alert stands in for theirs.
 */
export function isRoutedTo(
  { severities, pipelineIds, sourceIds }: Routing,
  { severity, pipelineId, sourceId }: { severity: Severity; pipelineId: string | null; sourceId: string },
): boolean {
  if (!severities.includes(severity)) return false;
  if (pipelineIds === null) return true;
  return pipelineId === null ? sourceIds.includes(sourceId) : pipelineIds.includes(pipelineId);
}
