import type { UpdateSourceRequest } from '@/lib/model/api/requests';
import type { Source } from '@/lib/model/sources/api';
import { recordActivity } from '@/lib/store/pipelines/activity';
import { reconnectLeftoverSlots } from '@/lib/store/pipelines/leftovers';
import { changePipeline, lockPipeline, selectPipelines, wantNewProcess } from '@/lib/store/pipelines/pipelines';
import { sealConnection, unsealConnection } from '@/lib/store/sources/sealed-connection';
import { changeSource, findSource } from '@/lib/store/sources/sources';
import type { Queries, Store } from '@/lib/store/store';
import { found } from '../control-error';
import { admitSourceAccess } from '../pipelines/preflight/source-access';
import { findLeftoversAt } from '../pipelines/stranded-slots';
import { refusingTakenName } from '../unique-name';
import { readSource } from './read-sources';
import { isSameAccess, isSameConnection, resolveConnection } from './resolve-connection';
import { meetServer } from './test-connection';

async function reconnectPipelines(tx: Queries, sourceId: string, actor: string | undefined): Promise<void> {
  for (const { id } of await selectPipelines(tx, sourceId)) {
    const pipeline = await lockPipeline(tx, id);
    if (!pipeline) continue;
    const isRunning = pipeline.wanted === 'running';
    if (isRunning) await wantNewProcess(tx, pipeline, 'restart');
    await recordActivity(tx, id, {
      actor,
      kind: isRunning ? 'restart' : 'change',
      summary: "Changed the source's connection.",
    });
  }
}

/**
 * A new password is tested first, and a new role or address is checked for every pipeline. Running pipelines then
 * reconnect, and go on from their checkpoints.
 */
export async function updateSource(
  store: Store,
  id: string,
  request: UpdateSourceRequest,
  actor?: string,
): Promise<Source> {
  const source = found(await findSource(store.db, id), 'source');
  const { name = source.name } = request;
  const stored = unsealConnection(store, source);
  const connection = resolveConnection(request, stored);
  const sealed = isSameConnection(connection, stored) ? undefined : sealConnection(store, connection);
  const target = sealed && { ...(await meetServer(connection, 'source')), connection };
  const learnt = target && !isSameAccess(connection, stored) ? await admitSourceAccess(store, source, target) : [];
  const leftovers = target ? await findLeftoversAt(store, target) : [];
  const write = store.transaction(async (tx) => {
    await changeSource(tx, id, { name, identity: (target ?? source).identity, ...sealed });
    if (!sealed) return;
    for (const pipelineId of leftovers) await reconnectLeftoverSlots(tx, pipelineId, { id, name, ...sealed });
    for (const { pipelineId, ...change } of learnt) await changePipeline(tx, pipelineId, change);
    await reconnectPipelines(tx, id, actor);
  });
  await refusingTakenName('source', name, write);
  return readSource(store, id);
}
