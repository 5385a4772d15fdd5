import { leftoverSlotsSchema, type Attention, type LeftoverSlots } from '@/lib/model/pipelines/api';
import { selectLeftoverSlots, type LeftoverSlotsRow } from '@/lib/store/pipelines/leftovers';
import type { Store } from '@/lib/store/store';
import { dropSlotsSql } from '../pipelines/delete-pipeline';
import { toAnswer } from '../to-answer';
import { judgeAll } from './judge-all';
import { FOR_A_LIST } from './live-readings';

/** Clean-up usually takes less, and needs nobody's attention meanwhile. */
const CLEAN_UP_GRACE_MS = 8000;

function describeLeftover(row: LeftoverSlotsRow): LeftoverSlots {
  const dropSql = dropSlotsSql(row.pipelineId);
  return toAnswer(leftoverSlotsSchema, { ...row, dropSql, isSourceDeleted: row.secret === null });
}

export async function readAttention(store: Store): Promise<Attention> {
  const [{ findings }, leftovers] = await Promise.all([judgeAll(store, FOR_A_LIST), selectLeftoverSlots(store.db)]);
  const lingering = leftovers.filter(
    ({ lastError, deletedAt }) => lastError !== null || Date.now() - deletedAt.getTime() > CLEAN_UP_GRACE_MS,
  );
  return { findings, leftovers: lingering.map(describeLeftover) };
}
