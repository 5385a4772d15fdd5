import type { CreateSourceRequest, UpdateSourceRequest } from '@/lib/model/api/requests';
import type { Source } from '@/lib/model/sources/api';
import { listNames } from '@/lib/model/tables/table-list';
import { recordActivity } from '@/lib/store/pipelines/activity';
import { disconnectLeftoverSlots, reconnectLeftoverSlots } from '@/lib/store/pipelines/leftovers';
import { changePipeline, lockPipeline, selectPipelines, wantNewProcess } from '@/lib/store/pipelines/pipelines';
import { sealConnection, unsealConnection } from '@/lib/store/sources/sealed-connection';
import { changeSource, findSource, insertSource, lockSource, removeSource } from '@/lib/store/sources/sources';
import type { Queries, Store } from '@/lib/store/store';
import { sourceFields } from '../audit/audited-fields';
import { currentActor, recordChange, recordEdit } from '../audit/record-change';
import { conflict, found, refusingTakenName } from '../control-error';
import { closeLiveReadings } from '../monitoring/live-readings';
import { admitSourceAccess } from '../pipelines/preflight/source-access';
import { dropSlotsOnFormerHosts, findLeftoversAt } from '../pipelines/stranded-slots';
import { readSource } from './read-sources';
import { isSameAccess, isSameConnection, resolveConnection } from './resolve-connection';
import { meetServer } from './test-connection';

/** It need only connect: whether it can feed a pipeline is for preflight to say. */
export async function createSource(
  store: Store,
  request: CreateSourceRequest,
  { isSample = false } = {},
): Promise<Source> {
  const { name, sampleIntervalSeconds } = request;
  const connection = resolveConnection(request);
  const facts = await meetServer(connection, 'source');
  const leftovers = await findLeftoversAt(store, { ...facts, connection });
  const source = {
    name,
    isSample,
    sampleIntervalSeconds,
    identity: facts.identity,
    ...sealConnection(store, connection),
  };
  const write = store.transaction(async (tx) => {
    const id = await insertSource(tx, source);
    for (const pipelineId of leftovers) await reconnectLeftoverSlots(tx, pipelineId, { id, ...source });
    await recordChange(tx, {
      subject: { id, name },
      summary: 'Connected the source.',
      after: sourceFields(store, source),
    });
    return id;
  });
  return readSource(store, await refusingTakenName('source', name, write));
}

async function reconnectPipelines(tx: Queries, sourceId: string): Promise<void> {
  for (const { id } of await selectPipelines(tx, sourceId)) {
    const pipeline = await lockPipeline(tx, id);
    if (!pipeline) continue;
    const isRunning = pipeline.wanted === 'running';
    if (isRunning) await wantNewProcess(tx, pipeline, 'restart');
    await recordActivity(tx, id, {
      actor: currentActor(),
      kind: isRunning ? 'restart' : 'change',
      summary: "Changed the source's connection.",
    });
  }
}

/**
 * A new password is tested first, and a new role or address is checked for every pipeline. Running pipelines then
 * reconnect, and go on from their checkpoints.
 */
export async function updateSource(store: Store, id: string, request: UpdateSourceRequest): Promise<Source> {
  const source = found(await findSource(store.db, id), 'source');
  const { name = source.name, sampleIntervalSeconds } = request;
  const stored = unsealConnection(store, source);
  const connection = resolveConnection(request, stored);
  const sealed = isSameConnection(connection, stored) ? undefined : sealConnection(store, connection);
  const target = sealed && { ...(await meetServer(connection, 'source')), connection };
  const learnt = target && !isSameAccess(connection, stored) ? await admitSourceAccess(store, source, target) : [];
  const leftovers = target ? await findLeftoversAt(store, target) : [];
  const write = store.transaction(async (tx) => {
    const before = sourceFields(store, found(await lockSource(tx, id, 'no key update'), 'source'));
    await changeSource(tx, id, { name, sampleIntervalSeconds, identity: (target ?? source).identity, ...sealed });
    const after = sourceFields(store, found(await findSource(tx, id), 'source'));
    await recordEdit(tx, { subject: { id, name }, summary: 'Edited the source.', before, after });
    if (!sealed) return;
    for (const pipelineId of leftovers) await reconnectLeftoverSlots(tx, pipelineId, { id, name, ...sealed });
    for (const { pipelineId, ...change } of learnt) await changePipeline(tx, pipelineId, change);
    await reconnectPipelines(tx, id);
  });
  await refusingTakenName('source', name, write);
  if (target) await dropSlotsOnFormerHosts(store, source, target);
  return readSource(store, id);
}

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
    await recordChange(tx, { subject: source, summary: 'Deleted the source.', before: sourceFields(store, source) });
  });
  closeLiveReadings(store, id);
}
