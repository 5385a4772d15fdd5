import { allSlots, type SourceReading } from '@/lib/model/monitoring/slot-metrics';
import { listTables } from '@/lib/model/tables/table-list';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { selectTables, wishForTables, type ListedTable } from '@/lib/store/tables/tables';
import { nothingChanged, recordPipelineChange } from '../audit/record-change';
import { conflict, found } from '../control-error';
import { readLiveNow } from '../monitoring/live-readings';
import { refuseDuringCutover } from '../moves/refusals';
import { withPipeline } from '../pipelines/with-pipeline';
import { chooseTables } from './choose-tables';

/** A table that has a slot of its own keeps it, and one that awaits a copy has no place in the WAL to keep. */
function isOnMainSlot({ phase, slot, restartPending }: ListedTable): boolean {
  return phase === 'streaming' && slot === null && !restartPending;
}

/** The engine keeps a paused table's WAL with a copy of the main slot, or on a table-sync slot that it has already. */
function refuseWithoutSlot(records: ListedTable[], reading: SourceReading): void {
  const slots = allSlots(reading);
  const limit = Number(reading.settings.find(({ name }) => name === 'max_replication_slots')?.value ?? Infinity);
  const held = new Set(records.map(({ slot }) => slot?.name));
  if (slots.length < limit || slots.some(({ name, walStatus }) => held.has(name) && walStatus !== 'lost')) return;
  throw conflict(
    'no_free_slot',
    `A paused table needs a replication slot to keep its WAL, and all ${limit} of the source's slots are taken.`,
    'Drop a slot that nobody uses, or raise max_replication_slots. Stopping the whole pipeline needs no further slot.',
  );
}

/** Null for a source that cannot be read. That is no reason to refuse a pause, since an outage may be what prompts it. */
async function readSource(store: Store, id: string): Promise<SourceReading | null> {
  const { sourceId } = found(await findPipeline(store.db, id), 'pipeline');
  return (await readLiveNow(store, found(await findSource(store.db, sourceId), 'pipeline'))).reading;
}

/** Pauses or resumes tables. The pipeline's process goes on. */
export async function setTablesPaused(
  store: Store,
  id: string,
  tables: TableName[],
  paused: boolean,
): Promise<{ tables: TableName[] }> {
  const reading = paused ? await readSource(store, id) : null;
  return withPipeline(store, id, async (tx, pipeline) => {
    refuseDuringCutover(pipeline);
    const records = await selectTables(tx, id);
    const chosen = chooseTables(records, { scope: 'tables', tables });
    const changed = chosen.filter(({ pauseWanted }) => pauseWanted !== paused);
    if (reading && changed.some(isOnMainSlot)) refuseWithoutSlot(records, reading);
    if (changed.length > 0) {
      await wishForTables(
        tx,
        id,
        changed.map(({ oid }) => oid),
        { paused },
      );
      await recordPipelineChange(tx, pipeline, {
        kind: 'change',
        summary: `${paused ? 'Paused' : 'Resumed'} ${listTables(changed)}.`,
        before: { paused: !paused },
        after: { paused, tables: changed.map(tableLabel) },
      });
    } else nothingChanged();
    return { tables: chosen.map(({ schema, name }) => ({ schema, name })) };
  });
}
