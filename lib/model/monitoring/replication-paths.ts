import type { FindingIdentity } from './finding-identity';

const ROOT = '/database/replication';

export function sourceReplicationPath(sourceId: string): string {
  return `${ROOT}/sources/${sourceId}`;
}

/** Postgres allows only lower-case letters, digits and underscores in a slot's name. */
export function slotPath(sourceId: string, slotName: string): string {
  return `${ROOT}/slots/${sourceId}/${slotName}`;
}

export function replicaPath(sourceId: string, replicaId: string): string {
  return `${ROOT}/replicas/${sourceId}/${replicaId}`;
}

/** The page that shows a finding. */
export function findingPath({ sourceId, pipelineId, slot, replica }: FindingIdentity): string {
  if (pipelineId !== null) return `/database/replication/${pipelineId}`;
  if (replica !== undefined) return replicaPath(sourceId, replica);
  return slot === null ? sourceReplicationPath(sourceId) : slotPath(sourceId, slot);
}
