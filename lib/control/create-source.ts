import type { CreateSourceRequest } from '@/lib/model/api/requests';
import type { Source } from '@/lib/model/api/source';
import { sealConnection } from '@/lib/store/sealed-connection';
import { insertSource } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { readSource } from './read-source';
import { resolveConnection } from './resolve-connection';
import { meetServer } from './test-connection';
import { refusingTakenName } from './unique-name';

/** It need only connect: whether it can feed a pipeline is for preflight to say. */
export async function createSource(
  store: Store,
  request: CreateSourceRequest,
  { isSample = false } = {},
): Promise<Source> {
  const { name } = request;
  const connection = resolveConnection(request);
  const { identity } = await meetServer(connection, 'source');
  const id = await refusingTakenName(
    'source',
    name,
    insertSource(store.db, { name, isSample, identity, ...sealConnection(store, connection) }),
  );
  return readSource(store, id);
}
