import { SAMPLE_TROUBLES, type Sample } from '@/lib/model/api/sample';
import { wantSample, wantTrouble } from '@/lib/store/sample';
import type { Store } from '@/lib/store/store';
import { conflict, found } from './control-error';
import { readSample } from './read-sample';

export async function setSampleWanted(store: Store, wanted: boolean): Promise<Sample> {
  await wantSample(store, wanted);
  return readSample(store);
}

export async function setSampleTrouble(store: Store, name: string, wanted: boolean): Promise<Sample> {
  const trouble = found(
    SAMPLE_TROUBLES.find((known) => known === name),
    'sample control',
  );
  if (wanted && (await readSample(store)).state !== 'ready')
    throw conflict('sample_not_ready', 'The sample is not running.');
  await wantTrouble(store, trouble, wanted);
  return readSample(store);
}
