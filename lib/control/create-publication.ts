import type { CreatePublicationRequest } from '@/lib/model/api/publications';
import type { Publication } from '@/lib/model/api/source';
import type { Store } from '@/lib/store/store';
import { commitPublication } from './publications/attempt-publication';

export async function createPublication(
  store: Store,
  sourceId: string,
  request: CreatePublicationRequest,
): Promise<Publication> {
  return (await commitPublication(store, sourceId, { ...request, action: 'create' })).publication;
}
