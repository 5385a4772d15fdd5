import { setTimeout as sleep } from 'node:timers/promises';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { removePipeline, selectLeftoverClaims, selectLeftoverSlots } from '@/lib/store/pipelines/leftovers';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { selectTables } from '@/lib/store/tables/tables';
import { found } from '../control-error';
import { withPipeline } from './with-pipeline';

const WAIT_MS = 10_000;
const POLL_MS = 50;

/** A runner stops the process and cleans up. This waits for its first attempt, and says whether slots are left. */
export async function deletePipeline(store: Store, id: string): Promise<{ leftover: boolean }> {
  await withPipeline(store, id, async (tx, pipeline) => {
    const source = found(await findSource(tx, pipeline.sourceId), 'pipeline');
    const tableSlots = (await selectTables(tx, id)).flatMap(({ slot }) => slot?.name ?? []);
    const hasRun = pipeline.observed.epoch > 0;
    await removePipeline(tx, pipeline, source, hasRun ? [mainSlotName(id), ...new Set(tableSlots)] : []);
  });
  const deadlineMs = Date.now() + WAIT_MS;
  for (;;) {
    const slots = await selectLeftoverSlots(store.db, id);
    const wasTried = [...slots, ...(await selectLeftoverClaims(store.db, id))].every(
      ({ lastError }) => lastError !== null,
    );
    if (wasTried || Date.now() > deadlineMs) return { leftover: slots.length > 0 };
    await sleep(POLL_MS);
  }
}
