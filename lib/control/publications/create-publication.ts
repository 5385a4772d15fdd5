import type { CreatePublicationRequest } from '@/lib/model/publications/api';
import type { Publication } from '@/lib/model/sources/api';
import type { Store } from '@/lib/store/store';
import { commitPublication } from './attempt-publication';

export async function createPublication(
  store: Store,
  sourceId: string,
  request: CreatePublicationRequest,
): Promise<Publication> {
  return (await commitPublication(store, sourceId, { ...request, action: 'create' })).publication;
}
