import { SAMPLE_TROUBLES, type Sample } from '@/lib/model/sample/api';
import { obstacleTo } from '@/lib/model/sample/facts';
import {
  lockSample,
  readSampleRow,
  selectSampleUsers,
  wantSample,
  wantTrouble,
  type SampleRow,
} from '@/lib/store/sample/sample';
import type { Store } from '@/lib/store/store';
import { nothingChanged, recordChange, recordEdit } from '../audit/record-change';
import { conflict, found } from '../control-error';

/** A request shows at once, before a runner has heard of it. */
function stateOf({ wanted, state }: SampleRow): Sample['state'] {
  if (state === 'failed') return state;
  if (wanted) return state === 'ready' ? state : 'creating';
  return state === 'absent' ? state : 'removing';
}

export async function readSample(store: Store): Promise<Sample> {
  const row = await readSampleRow(store);
  const troubles = SAMPLE_TROUBLES.map((trouble) => [
    trouble,
    {
      wanted: row.wantedTroubles.includes(trouble),
      active: row.activeTroubles.includes(trouble),
      unavailable: obstacleTo(trouble, row.facts),
    },
  ]);
  const { progress, error, pipelineId } = row;
  return {
    state: stateOf(row),
    progress,
    error,
    pipelineId,
    synchronisesSlots: row.facts !== null && row.facts.slotCopy !== 'unsupported',
    troubles: Object.fromEntries(troubles) as Sample['troubles'],
  };
}

/** Removing the sample deletes its databases, and with them what the operator's own pipelines read or have written. */
export async function refuseIfSampleInUse(store: Store): Promise<void> {
  const names = (await selectSampleUsers(store)).map((name) => `"${name}"`);
  if (names.length === 0) return;
  const them = names.length === 1 ? 'that pipeline' : 'those pipelines';
  throw conflict('sample_in_use', `The sample is in use by ${names.join(', ')}. To remove it, delete ${them} first.`);
}

export async function setSampleWanted(store: Store, wanted: boolean): Promise<Sample> {
  if (!wanted) await refuseIfSampleInUse(store);
  await store.transaction(async (tx) => {
    const known = await lockSample(tx);
    await wantSample(tx, wanted);
    // After a failure, the same request is a new attempt.
    if (known?.wanted === wanted && known.state !== 'failed') {
      nothingChanged();
      return;
    }
    const summary = wanted ? 'Asked for the sample.' : 'Asked for the sample to be removed.';
    await recordChange(tx, { summary, before: { wanted: known?.wanted }, after: { wanted } });
  });
  return readSample(store);
}

export async function setSampleTrouble(store: Store, name: string, wanted: boolean): Promise<Sample> {
  const trouble = found(
    SAMPLE_TROUBLES.find((known) => known === name),
    'sample control',
  );
  const { state, troubles } = await readSample(store);
  if (wanted && state !== 'ready') throw conflict('sample_not_ready', 'The sample is not running.');
  const { unavailable, wanted: wasWanted } = troubles[trouble];
  if (wanted && !wasWanted && unavailable) throw conflict('sample_not_ready', unavailable);
  await store.transaction(async (tx) => {
    const before = { [trouble]: (await lockSample(tx))?.wantedTroubles.includes(trouble) };
    await wantTrouble(tx, trouble, wanted);
    const summary = `${wanted ? 'Caused' : 'Undid'} trouble in the sample.`;
    await recordEdit(tx, { summary, before, after: { [trouble]: wanted } });
  });
  return readSample(store);
}
