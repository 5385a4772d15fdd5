import { SAMPLE_TROUBLES, type Sample } from '@/lib/model/sample/api';
import { readSampleRow, type SampleRow } from '@/lib/store/sample/sample';
import type { Store } from '@/lib/store/store';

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
    { wanted: row.wantedTroubles.includes(trouble), active: row.activeTroubles.includes(trouble) },
  ]);
  const { progress, error, pipelineId } = row;
  return {
    state: stateOf(row),
    progress,
    error,
    pipelineId,
    troubles: Object.fromEntries(troubles) as Sample['troubles'],
  };
}
