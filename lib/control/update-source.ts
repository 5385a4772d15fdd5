import type { UpdateSourceRequest } from '@/lib/model/api/requests';
import type { Source } from '@/lib/model/api/source';
import type { ConnectionSettings } from '@/lib/model/connection';
import { recordActivity } from '@/lib/store/activity';
import { reconnectLeftoverSlots } from '@/lib/store/leftovers';
import { lockPipeline, selectPipelines, wantNewProcess } from '@/lib/store/pipelines';
import { sealConnection, unsealConnection } from '@/lib/store/sealed-connection';
import { changeSource, findSource } from '@/lib/store/sources';
import type { Queries, Store } from '@/lib/store/store';
import { found, refuseIfBlocked } from './control-error';
import { isSameDatabase } from './preflight/overlap-checks';
import { readSource } from './read-source';
import { isSameConnection, resolveConnection } from './resolve-connection';
import { meetServer } from './test-connection';
import { refusingTakenName } from './unique-name';

async function checkConnection(store: Store, id: string, connection: ConnectionSettings): Promise<void> {
  const { identity } = await meetServer(connection, 'source');
  const pipelines = await selectPipelines(store.db, id);
  refuseIfBlocked(
    pipelines
      .filter(
        ({ destination, destinationIdentity }) =>
          destination.schemaPrefix === '' && isSameDatabase(destinationIdentity, identity),
      )
      .map(({ name }) => ({
        code: 'same_database',
        severity: 'blocking',
        message: `This is the same database as the destination of the pipeline "${name}", which would then write over its source.`,
        fix: 'Check the host, port and database.',
      })),
  );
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
  if (sealed) await checkConnection(store, id, connection);
  const write = store.transaction(async (tx) => {
    await changeSource(tx, id, { name, ...sealed });
    if (!sealed) return;
    await reconnectLeftoverSlots(tx, id, sealed);
    await reconnectPipelines(tx, id, actor);
  });
  await refusingTakenName('source', name, write);
  return readSource(store, id);
}
