/** What a finding is about. With no pipeline, slot or replica, it is about the source itself. */
export interface FindingIdentity {
  code: string;
  sourceId: string;
  pipelineId: string | null;
  slot: string | null;
  /** The standby's key, for a finding about a read replica. */
  replica?: string;
}

/** The same for as long as the finding lasts, whatever its severity or text, and whichever of a pipeline's slots is worst. */
export function findingKey({ code, sourceId, pipelineId, slot, replica }: FindingIdentity): string {
  if (pipelineId !== null) return `${code} pipeline ${pipelineId}`;
  if (replica !== undefined) return `${code} source ${sourceId} replica ${replica}`;
  return slot === null ? `${code} source ${sourceId}` : `${code} source ${sourceId} slot ${slot}`;
}
