import type { DatabaseIdentity } from '@/lib/engine/contract/destination-admin';
import { schemaPrefixOf } from '@/lib/model/api/destinations';
import type { UpdateSourceRequest } from '@/lib/model/api/requests';
import type { Check, Source } from '@/lib/model/api/source';
import type { ConnectionSettings } from '@/lib/model/connection';
import { slotPrefix } from '@/lib/model/slot-names';
import { listNames } from '@/lib/model/table-list';
import { recordActivity } from '@/lib/store/activity';
import { reconnectLeftoverSlots } from '@/lib/store/leftovers';
import { lockPipeline, selectPipelines, wantNewProcess, type PipelineRecord } from '@/lib/store/pipelines';
import { sealConnection, unsealConnection } from '@/lib/store/sealed-connection';
import { changeSource, findSource, type SourceRow } from '@/lib/store/sources';
import type { Queries, Store } from '@/lib/store/store';
import { found, refuseIfBlocked } from './control-error';
import { dropSlotsSql } from './drop-slots-sql';
import { readLiveNow } from './live-readings';
import { isSameDatabase } from './preflight/overlap-checks';
import { readSource } from './read-source';
import { isSameConnection, resolveConnection } from './resolve-connection';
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

/** After a failover or a restore the old database is out of reach, and there is nothing to protect. */
async function checkNoSlotsStranded(
  store: Store,
  source: SourceRow,
  pipelines: PipelineRecord[],
  identity: DatabaseIdentity,
): Promise<Check[]> {
  const { reading } = await readLiveNow(store, source);
  const stranded = pipelines.filter(({ id }) => reading?.slots.some(({ name }) => name.startsWith(slotPrefix(id))));
  if (stranded.length === 0) return [];
  // The reading can come from a connection that is older than a rotation, after which the stored password is refused.
  const present = await meetServer(unsealConnection(store, source), 'source').catch(() => null);
  if (!present || isSameDatabase(present.identity, identity)) return [];
  return [
    {
      code: 'slots_stranded',
      severity: 'blocking',
      message: `This is another database. The slots of ${listNames(stranded.map(({ name }) => `"${name}"`))} would stay on the present one, retaining its WAL unwatched.`,
      fix: 'Add it as a new source. To move these pipelines instead, stop them and run this on the present database; each then needs a new copy.',
      sql: stranded.map(({ id }) => dropSlotsSql(id)).join('\n'),
    },
  ];
}

async function checkConnection(store: Store, source: SourceRow, connection: ConnectionSettings): Promise<void> {
  const { identity } = await meetServer(connection, 'source');
  const pipelines = await selectPipelines(store.db, source.id);
  refuseIfBlocked(checkNotDestination(pipelines, identity));
  refuseIfBlocked(await checkNoSlotsStranded(store, source, pipelines, identity));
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
  if (sealed) await checkConnection(store, source, connection);
  const write = store.transaction(async (tx) => {
    await changeSource(tx, id, { name, ...sealed });
    if (!sealed) return;
    await reconnectLeftoverSlots(tx, id, sealed);
    await reconnectPipelines(tx, id, actor);
  });
  await refusingTakenName('source', name, write);
  return readSource(store, id);
}
