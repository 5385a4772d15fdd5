import type { CreateSourceRequest } from '@/lib/model/api/requests';
import type { Source } from '@/lib/model/sources/api';
import { reconnectLeftoverSlots } from '@/lib/store/pipelines/leftovers';
import { sealConnection } from '@/lib/store/sources/sealed-connection';
import { insertSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { findLeftoversAt } from '../pipelines/stranded-slots';
import { refusingTakenName } from '../unique-name';
import { readSource } from './read-sources';
import { resolveConnection } from './resolve-connection';
import { meetServer } from './test-connection';

/** It need only connect: whether it can feed a pipeline is for preflight to say. */
export async function createSource(
  store: Store,
  request: CreateSourceRequest,
  { isSample = false } = {},
): Promise<Source> {
  const { name } = request;
  const connection = resolveConnection(request);
  const facts = await meetServer(connection, 'source');
  const leftovers = await findLeftoversAt(store, { ...facts, connection });
  const source = { name, isSample, identity: facts.identity, ...sealConnection(store, connection) };
  const write = store.transaction(async (tx) => {
    const id = await insertSource(tx, source);
    for (const pipelineId of leftovers) await reconnectLeftoverSlots(tx, pipelineId, { id, ...source });
    return id;
  });
  return readSource(store, await refusingTakenName('source', name, write));
}
