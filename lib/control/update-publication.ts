import type { UpdatePublicationRequest } from '@/lib/model/api/publications';
import type { Publication } from '@/lib/model/api/source';
import { recordActivity } from '@/lib/store/activity';
import { selectPipelines } from '@/lib/store/pipelines';
import type { Store } from '@/lib/store/store';
import { commitPublication } from './publications/attempt-publication';

/** Pipelines need no restart: they see the change in the source's catalog. */
export async function updatePublication(
  store: Store,
  actor: string,
  { sourceId, name }: { sourceId: string; name: string },
  request: UpdatePublicationRequest,
): Promise<Publication> {
  const { publication, changed } = await commitPublication(store, sourceId, { ...request, name, action: 'update' });
  for (const pipeline of changed ? await selectPipelines(store.db, sourceId) : []) {
    if (pipeline.publication !== name) continue;
    await recordActivity(store.db, pipeline.id, { actor, kind: 'change', summary: 'Changed the publication.' });
  }
  return publication;
}
