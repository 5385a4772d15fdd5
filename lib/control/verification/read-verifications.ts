import type { TableName } from '@/lib/model/tables/table-name';
import type { Verification, VerificationQuery, VerificationSummary } from '@/lib/model/verification/api';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { selectDifferentTables } from '@/lib/store/tables/tables';
import {
  findVerification,
  selectVerifications,
  selectVerifiedTables,
  type VerificationRow,
} from '@/lib/store/verification/verifications';
import { found } from '../control-error';

export function summarizeVerification(row: VerificationRow): VerificationSummary {
  const { id, state, startedBy, lsn, progress, error, counts } = row;
  const [startedAt, endedAt] = [row.startedAt.toISOString(), row.endedAt?.toISOString() ?? null];
  return { id, state, startedBy, startedAt, endedAt, lsn, progress, error, counts };
}

/** Newest first. */
export async function listVerifications(store: Store, pipelineId: string): Promise<VerificationSummary[]> {
  found(await findPipeline(store.db, pipelineId), 'pipeline');
  return (await selectVerifications(store.db, pipelineId)).map(summarizeVerification);
}

export async function readVerification(
  store: Store,
  pipelineId: string,
  id: string,
  query: VerificationQuery = {},
): Promise<Verification> {
  const row = found(await findVerification(store.db, pipelineId, id), 'verification');
  // Read second, so that one which says done has all of its tables.
  return { ...summarizeVerification(row), ...(await selectVerifiedTables(store.db, row, query)) };
}

/** The tables that were last found to differ, and are not on their way to a new copy. */
export async function listDifferentTables(store: Store, pipelineId: string): Promise<TableName[]> {
  found(await findPipeline(store.db, pipelineId), 'pipeline');
  return selectDifferentTables(store.db, pipelineId);
}
