import { setTimeout as sleep } from 'node:timers/promises';
import { mainSlotName, slotPrefix } from '@/lib/model/pipelines/slot-names';
import { ruleFields } from '@/lib/model/rules/compare-rules';
import { quoteLiteral } from '@/lib/postgres/identifiers';
import { saveActivityOf } from '@/lib/store/incidents/moments';
import {
  removePipeline,
  selectLeftoverClaims,
  selectLeftoverSlots,
  settleLeftoverClaim,
  settleLeftoverSlots,
} from '@/lib/store/pipelines/leftovers';
import { selectRules } from '@/lib/store/rules/rules';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { selectTables } from '@/lib/store/tables/tables';
import { pipelineFields } from '../audit/audited-fields';
import { nothingChanged, recordChange } from '../audit/record-change';
import { found } from '../control-error';
import { refuseToDelete, untilLaterStepsEnd } from '../moves/before-deleting';
import { withAnyPipeline } from './with-pipeline';

const WAIT_MS = 10_000;
const POLL_MS = 50;

/** A runner stops the process and cleans up. This waits for its first attempt, and says whether slots are left. */
export async function deletePipeline(store: Store, id: string): Promise<{ leftover: boolean }> {
  await untilLaterStepsEnd(store, id);
  await withAnyPipeline(store, id, async (tx, pipeline) => {
    refuseToDelete(pipeline);
    const source = found(await findSource(tx, pipeline.sourceId), 'pipeline');
    const tableSlots = (await selectTables(tx, id)).flatMap(({ slot }) => slot?.name ?? []);
    const hasRun = pipeline.observed.epoch > 0;
    const rules = ruleFields(await selectRules(tx, id));
    await saveActivityOf(tx, id);
    await removePipeline(tx, pipeline, source, hasRun ? [mainSlotName(id), ...new Set(tableSlots)] : []);
    await recordChange(tx, {
      subject: pipeline,
      summary: 'Deleted the pipeline.',
      before: { ...pipelineFields(store, pipeline), rules },
    });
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

/** Gives up cleaning after a deleted pipeline, for a source that is gone for good. */
export async function dismissLeftover(store: Store, pipelineId: string): Promise<void> {
  await store.transaction(async (tx) => {
    const [[left], claims] = [await selectLeftoverSlots(tx, pipelineId), await selectLeftoverClaims(tx, pipelineId)];
    if (!left && claims.length === 0) {
      nothingChanged();
      return;
    }
    await settleLeftoverSlots(tx, pipelineId, null);
    for (const { id } of claims) await settleLeftoverClaim(tx, id, null);
    await recordChange(tx, {
      subject: { id: pipelineId, name: left?.pipelineName ?? pipelineId },
      summary: 'Gave up cleaning up after the pipeline.',
      before: { source: left?.sourceName, slots: left?.slots },
    });
  });
}

/** For an operator to run on the source. */
export function dropSlotsSql(pipelineId: string): string {
  return `select pg_drop_replication_slot(slot_name) from pg_replication_slots
where starts_with(slot_name, ${quoteLiteral(slotPrefix(pipelineId))});`;
}
