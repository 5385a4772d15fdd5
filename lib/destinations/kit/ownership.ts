import { hasConsent, type Assignment } from '@/lib/engine/contract/assignment';
import type { TableName } from '@/lib/model/tables/table-name';

/** What a destination has found under the name that a source table would have there. */
export interface Occupancy {
  /** The pipeline whose claim on the name still holds, if there is one. */
  claimedBy: string | null;
  /** Something has the name, and this pipeline neither made it nor took it over. */
  isForeign: boolean;
  /** What a user's consent must name. Null for something whose rows cannot be replaced, such as a view. */
  occupantId: string | null;
}

/**
 * Decides whether a pipeline may write a source table under its name at the destination. Another pipeline's claim
 * outweighs a user's consent, because two pipelines that feed one table would each undo the other's rows.
 */
export function decideOwnership(
  { pipelineId, replaceableTables }: Pick<Assignment, 'pipelineId' | 'replaceableTables'>,
  table: TableName,
  { claimedBy, isForeign, occupantId }: Occupancy,
): 'may_write' | 'fed_by_another' | 'not_ours' {
  if (claimedBy !== null && claimedBy !== pipelineId) return 'fed_by_another';
  if (!isForeign) return 'may_write';
  return occupantId !== null && hasConsent(replaceableTables, table, occupantId) ? 'may_write' : 'not_ours';
}
