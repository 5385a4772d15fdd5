import type pg from 'pg';
import type { TargetShape } from '@/lib/engine/contract/changes';
import { destinationName } from './definition';
import { findLoadingTable } from './move/ledger';
import { confirmClaim, type ClaimedTable } from './ownership';
import { findStaging } from './staging-table';
import type { WriterContext } from './writer-context';

export type TableFinder = Pick<WriterContext, 'assignment' | 'schemaPrefix'>;

/** The table that a shape stands for. Throws CopyNeeded unless it is there, and is still this pipeline's. */
export async function findTable(
  client: pg.Client,
  { assignment: { pipelineId, purpose }, schemaPrefix }: TableFinder,
  shape: TargetShape,
): Promise<ClaimedTable> {
  if (!shape.isStaging) return confirmClaim(client, pipelineId, destinationName(schemaPrefix, shape));
  const standIn = purpose === 'move' ? await findLoadingTable(client, pipelineId, shape) : undefined;
  if (standIn) return standIn;
  const { types, ...staging } = await findStaging(client, pipelineId, shape);
  return { ...staging, isPartitioned: false, claimed: { made: [...types.keys()], adopted: [] } };
}
