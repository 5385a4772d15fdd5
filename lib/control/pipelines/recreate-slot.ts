import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import {
  changePipeline,
  findPipeline,
  nextGeneration,
  wantNewProcess,
  type PipelineRecord,
} from '@/lib/store/pipelines/pipelines';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { nothingChanged, recordPipelineChange } from '../audit/record-change';
import { conflict, found } from '../control-error';
import { readLiveNow, type LiveReading } from '../monitoring/live-readings';
import { dropOf } from '../wal-budget/budget-of';
import { withPipeline } from './with-pipeline';

/** Until a process has taken a request up, the slot still looks lost to a second click. */
function isUnderWay({ wanted, revision, requestedAt, slotGeneration, observed }: PipelineRecord): boolean {
  const wasLastRequest = slotGeneration >= requestedAt.getTime();
  return wanted === 'running' && wasLastRequest && (observed.revision < revision || observed.state === 'starting');
}

function refuseUnlessLost(pipeline: PipelineRecord, { reading, error }: LiveReading): void {
  const { id, observed } = pipeline;
  if (reading?.recovery)
    throw conflict(
      'source_is_standby',
      'The source is a standby, and the slot belongs on the primary.',
      'Edit the source, and add the primary to its hosts.',
    );
  if (dropOf(pipeline, reading, mainSlotName(id))) return;
  // Only the engine can tell that a slot which looks healthy was replaced.
  if (observed.failure?.code === 'slot_lost') return;
  if (!reading)
    throw conflict('slot_unknown', `It is not known whether the slot is lost. ${error.summary}`, error.hint);
  const slot = reading.slots.find(({ name }) => name === mainSlotName(id));
  // Each new process begins with no position, while the last check-in stays on record.
  const hasStreamed = observed.appliedPosition !== null || observed.checkedInAt !== null;
  if (slot ? slot.walStatus === 'lost' : hasStreamed) return;
  if (!slot) throw conflict('no_slot', 'The pipeline has no slot yet.', 'Starting the pipeline makes one.');
  throw conflict(
    'slot_usable',
    'The slot is still usable, so it was not recreated.',
    'To copy everything again, restart all tables.',
  );
}

/** Allows replacing a lost main slot once, whatever the pipeline's standing policy. */
export async function recreateSlot(store: Store, id: string): Promise<void> {
  const before = found(await findPipeline(store.db, id), 'pipeline');
  const live = await readLiveNow(store, found(await findSource(store.db, before.sourceId), 'pipeline'));
  await withPipeline(store, id, async (tx, pipeline) => {
    if (isUnderWay(before) || pipeline.slotGeneration !== before.slotGeneration) {
      nothingChanged();
      return;
    }
    refuseUnlessLost(pipeline, live);
    await changePipeline(tx, id, { slotGeneration: nextGeneration(pipeline.slotGeneration, pipeline.nowMs) });
    await wantNewProcess(tx, pipeline, 'restart');
    await recordPipelineChange(tx, pipeline, { kind: 'restart', summary: 'Asked for the lost slot to be recreated.' });
  });
}
