import { listNames } from '@/lib/model/tables/table-list';
import { disconnectLeftoverSlots } from '@/lib/store/pipelines/leftovers';
import { selectPipelines } from '@/lib/store/pipelines/pipelines';
import { lockSource, removeSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { conflict, found } from '../control-error';
import { closeLiveReadings } from '../monitoring/live-readings';

export async function deleteSource(store: Store, id: string): Promise<void> {
  await store.transaction(async (tx) => {
    const source = found(await lockSource(tx, id, 'update'), 'source');
    const users = (await selectPipelines(tx, id)).map(({ name }) => `"${name}"`);
    if (users.length > 0) {
      const message = `The source "${source.name}" is in use by ${listNames(users)}.`;
      throw conflict('source_in_use', message, 'Delete its pipelines first.');
    }
    await disconnectLeftoverSlots(tx, id);
    await removeSource(tx, id);
  });
  closeLiveReadings(store, id);
}
