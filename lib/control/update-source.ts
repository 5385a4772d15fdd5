import type { DatabaseIdentity } from '@/lib/engine/contract/destination-admin';
import { schemaPrefixOf } from '@/lib/model/api/destinations';
import type { UpdateSourceRequest } from '@/lib/model/api/requests';
import type { Check, Source } from '@/lib/model/api/source';
import type { ConnectionSettings } from '@/lib/model/connection';
import { recordActivity } from '@/lib/store/activity';
import { reconnectLeftoverSlots, selectLeftoverSlots } from '@/lib/store/leftovers';
import { lockPipeline, selectPipelines, wantNewProcess, type PipelineRecord } from '@/lib/store/pipelines';
import { sealConnection, unsealConnection } from '@/lib/store/sealed-connection';
import { changeSource, findSource, type SourceRow } from '@/lib/store/sources';
import type { Queries, Store } from '@/lib/store/store';
import { found, refuseIfBlocked } from './control-error';
import { isSameDatabase } from './preflight/overlap-checks';
import { readSource } from './read-source';
import { isSameConnection, resolveConnection } from './resolve-connection';
import { checkNoSlotsStranded, leadsToLeftover, type Target } from './stranded-slots';
import { meetServer } from './test-connection';
import { refusingTakenName } from './unique-name';

function checkNotDestination(pipelines: PipelineRecord[], identity: DatabaseIdentity): Check[] {
  return pipelines
    .filter((one) => schemaPrefixOf(one.destination) === '' && isSameDatabase(one.destinationIdentity, identity))
    .map(({ name }) => ({
      code: 'same_database',
      severity: 'blocking',
      message: `This is the same database as the destination of the pipeline "${name}", which would then write over its source.`,
      fix: 'Check the host, port and database.',
    }));
}

async function checkConnection(store: Store, source: SourceRow, connection: ConnectionSettings): Promise<Target> {
  const { identity, slotNames } = await meetServer(connection, 'source');
  const target = { ...connection, identity, slotNames };
  const pipelines = await selectPipelines(store.db, source.id);
  refuseIfBlocked(checkNotDestination(pipelines, identity));
  refuseIfBlocked(await checkNoSlotsStranded(store, source, pipelines, target));
  return target;
}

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

/** A new connection is tested first. Running pipelines then reconnect with it, and go on from their checkpoints. */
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
  const target = sealed && (await checkConnection(store, source, connection));
  const write = store.transaction(async (tx) => {
    await changeSource(tx, id, { name, identity: (target ?? source).identity, ...sealed });
    if (!target) return;
    for (const leftover of await selectLeftoverSlots(tx)) {
      if (leftover.sourceId === id && leadsToLeftover(target, leftover))
        await reconnectLeftoverSlots(tx, leftover.pipelineId, sealed);
    }
    await reconnectPipelines(tx, id, actor);
  });
  await refusingTakenName('source', name, write);
  return readSource(store, id);
}
