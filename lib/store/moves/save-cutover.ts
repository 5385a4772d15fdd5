import { and, eq, sql } from 'drizzle-orm';
import type { PgUpdateSetSource } from 'drizzle-orm/pg-core';
import type { Assignment } from '@/lib/engine/contract/assignment';
import type { CutoverChange, CutoverUpdate } from '@/lib/engine/contract/cutover';
import type { StateAnswer } from '@/lib/engine/contract/state-store';
import { recordActivity } from '../pipelines/activity';
import { changePipeline, lockPipeline } from '../pipelines/pipelines';
import { cutovers } from '../schema/moves';
import { pipelineStatus } from '../schema/observed';
import type { Queries, Store } from '../store';
import { describeError } from '../store-error';
import { abandonVerification } from '../verification/verifications';
import { failCutover, FROZEN_FOR_MS, LONGEST_PAUSE_MS } from './cutovers';

type Asker = Pick<Assignment, 'pipelineId' | 'epoch'>;

function fieldsOf(change: CutoverChange): PgUpdateSetSource<typeof cutovers> {
  if (change.kind === 'freezing') {
    return {
      frozenAt: sql`coalesce(frozen_at, clock_timestamp())`,
      wasReadOnly: sql`case when frozen_at is null then ${change.wasReadOnly} else was_read_only end`,
    };
  }
  if (change.kind !== 'done') return {};
  const { position, quietMs, writeCounts } = change;
  const writesPausedMs = sql`coalesce(${FROZEN_FOR_MS}, ${quietMs && Math.min(Math.round(quietMs), LONGEST_PAUSE_MS)})`;
  return { state: 'done', position, writeCounts, writesPausedMs, endedAt: sql`clock_timestamp()` };
}

async function update(
  db: Queries,
  { pipelineId, epoch }: Asker,
  { id, steps, change }: CutoverUpdate,
): Promise<boolean> {
  const isLatest = sql`exists (select from ${pipelineStatus} s where s.pipeline_id = ${pipelineId} and s.epoch = ${epoch})`;
  const { rowCount } = await db
    .update(cutovers)
    .set({ steps, ...fieldsOf(change) })
    .where(and(eq(cutovers.pipelineId, pipelineId), eq(cutovers.id, id), eq(cutovers.state, 'running'), isLatest));
  return rowCount === 1;
}

/** The application's writes may be paused meanwhile, so all but the ending is one statement, which waits for no report. */
function save(store: Store, asker: Asker, given: CutoverUpdate): Promise<boolean> {
  const [{ pipelineId }, { change }] = [asker, given];
  if (change.kind === 'progress' || change.kind === 'freezing') return update(store.db, asker, given);
  return store.transaction(async (tx) => {
    const pipeline = await lockPipeline(tx, pipelineId);
    if (!pipeline || !(await update(tx, asker, given))) return false;
    if (change.kind === 'failed') await failCutover(tx, pipelineId, change.cause);
    else {
      await changePipeline(tx, pipelineId, { wanted: 'stopped', finishedAt: new Date(pipeline.nowMs) });
      await abandonVerification(tx, pipelineId, 'stopped');
      const summary = 'The cutover is done, and the application may use the new database.';
      await recordActivity(tx, pipelineId, { kind: 'stop', summary });
    }
    return true;
  });
}

/** Never rejects. */
export function answerCutoverUpdate(store: Store, asker: Asker, given: CutoverUpdate): Promise<StateAnswer> {
  return save(store, asker, given).then(
    (isSaved) => ({ kind: isSaved ? 'saved' : 'taken over' }),
    (error: unknown) => ({ kind: 'failed', reason: describeError(error) }),
  );
}
