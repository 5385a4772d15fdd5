import type { FindingIdentity } from './finding-identity';
import { replicaPath, slotPath, sourceReplicationPath } from './replication-paths';

/** The page that shows a finding. */
export function findingPath({ sourceId, pipelineId, slot, replica }: FindingIdentity): string {
  if (pipelineId !== null) return `/database/replication/${pipelineId}`;
  if (replica !== undefined) return replicaPath(sourceId, replica);
  return slot === null ? sourceReplicationPath(sourceId) : slotPath(sourceId, slot);
}
