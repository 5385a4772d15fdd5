import { listNames } from '@/lib/model/table-list';
import { selectPipelines } from '@/lib/store/pipelines';
import { findSource, removeSource } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { conflict, found } from './control-error';
import { closeLiveReadings } from './live-readings';

export async function deleteSource(store: Store, id: string): Promise<void> {
  const source = found(await findSource(store.db, id), 'source');
  const users = (await selectPipelines(store.db, id)).map(({ name }) => `"${name}"`);
  if (users.length > 0) {
    throw conflict(
      'source_in_use',
      `The source "${source.name}" is in use by ${listNames(users)}.`,
      'Delete its pipelines first.',
    );
  }
  await removeSource(store.db, id);
  closeLiveReadings(store, id);
}
