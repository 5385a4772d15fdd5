import { eq, lte, sql } from 'drizzle-orm';
import type { Assignment } from '@/lib/engine/contract/assignment';
import type { StateAnswer, StateEntry, StateRequest } from '@/lib/engine/contract/state-store';
import { keptEntries, keptStates } from '../schema/kept-state';
import type { Queries, Store } from '../store';
import { describeError } from '../store-error';

type Asker = Pick<Assignment, 'pipelineId' | 'epoch'>;

/** Updating the holder's row waits for the saves that have locked it, so the entries that are read next include theirs. */
async function open(tx: Queries, { pipelineId, epoch }: Asker): Promise<StateAnswer> {
  const [holder] = await tx
    .insert(keptStates)
    .values({ pipelineId, epoch })
    .onConflictDoUpdate({
      target: keptStates.pipelineId,
      set: { epoch, turn: sql`${keptStates.turn} + 1` },
      setWhere: lte(keptStates.epoch, epoch),
    })
    .returning();
  if (!holder) return { kind: 'taken over' };
  const rows = await tx.select().from(keptEntries).where(eq(keptEntries.pipelineId, pipelineId));
  return { kind: 'opened', turn: holder.turn, entries: rows.map(({ name, json }) => [name, json]) };
}

/** One statement, as a busy pipeline saves many times a second. */
async function save(db: Queries, asker: Asker, turn: number, entries: StateEntry[]): Promise<StateAnswer> {
  const [names, texts] = [entries.map(([name]) => name), entries.map(([, json]) => json)];
  const { rowCount } = await db.execute(sql`
    with holder as (
      select pipeline_id from ${keptStates}
      where pipeline_id = ${asker.pipelineId} and epoch = ${asker.epoch} and turn = ${turn} for share
    ), given as (
      select * from holder, unnest(${sql.param(names)}::text[], ${sql.param(texts)}::text[]) entry (name, json)
    ), removed as (
      delete from ${keptEntries} where (pipeline_id, name) in (select pipeline_id, name from given where given.json is null)
    ), written as (
      insert into ${keptEntries} (pipeline_id, name, json) select * from given where given.json is not null
      on conflict (pipeline_id, name) do update set json = excluded.json
    )
    select from holder`);
  return { kind: rowCount === 1 ? 'saved' : 'taken over' };
}

/** Never rejects. */
export function answerStateRequest(store: Store, asker: Asker, request: StateRequest): Promise<StateAnswer> {
  const answer =
    request.kind === 'open'
      ? store.transaction((tx) => open(tx, asker))
      : save(store.db, asker, request.turn, request.entries);
  return answer.catch((error: unknown) => ({ kind: 'failed', reason: describeError(error) }));
}

export async function forgetKeptState(tx: Queries, pipelineId: string): Promise<void> {
  await tx.delete(keptStates).where(eq(keptStates.pipelineId, pipelineId));
}
