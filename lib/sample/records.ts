// The sample's source and pipeline are ordinary ones, made and deleted as an operator's are.
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { createPipeline } from '@/lib/control/pipelines/create-pipeline';
import { deletePipeline } from '@/lib/control/pipelines/delete-pipeline';
import { startPipeline } from '@/lib/control/pipelines/lifecycle';
import { updatePipeline } from '@/lib/control/pipelines/update-pipeline';
import { createSource, deleteSource, updateSource } from '@/lib/control/sources/manage-sources';
import { isSampleAddress } from '@/lib/model/sample/address';
import type { ConnectionAddress } from '@/lib/model/sources/connection';
import {
  selectLeftoverClaims,
  selectLeftoverSlots,
  settleLeftoverClaim,
  settleLeftoverSlots,
} from '@/lib/store/pipelines/leftovers';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { findSampleIds } from '@/lib/store/sample/sample';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import type { Ports, SampleServers } from './servers';
import { PUBLICATION } from './shop-sql';

/** Fewer workers than large tables, so that some are seen to wait. */
const SETTINGS = { tableSyncWorkers: 2 };

function sourceOf(servers: SampleServers): { connection: ConnectionAddress } {
  return { connection: servers.pipelineConnection('source') };
}

function destinationOf(servers: SampleServers): { type: 'postgres'; connection: ConnectionAddress } {
  return { type: 'postgres', connection: servers.pipelineConnection('destination') };
}

/** Gives the ID of the pipeline, which it starts. */
export async function createRecords(store: Store, servers: SampleServers): Promise<string> {
  const ids = await findSampleIds(store);
  const isSample = { isSample: true };
  const sourceId =
    ids.sourceId ?? (await createSource(store, { name: 'Sample shop', ...sourceOf(servers) }, isSample)).id;
  const destination = destinationOf(servers);
  const request = { name: 'Shop to warehouse', sourceId, publication: PUBLICATION, destination, settings: SETTINGS };
  const pipelineId = ids.pipelineId ?? (await createPipeline(store, request, isSample)).id;
  closeLiveReadings(store, sourceId);
  await startPipeline(store, pipelineId);
  return pipelineId;
}

/** Leaves out a side that the operator has pointed at some other server. */
export async function recordedPorts(store: Store): Promise<Partial<Ports>> {
  const { sourceId, pipelineId } = await findSampleIds(store);
  const source = sourceId ? (await findSource(store.db, sourceId))?.address : undefined;
  const destination = pipelineId ? (await findPipeline(store.db, pipelineId))?.destination : undefined;
  const shop = source && isSampleAddress(source) ? source : undefined;
  return {
    source: shop?.port,
    standby: shop?.otherHosts?.[0]?.port,
    destination: destination?.type === 'postgres' && isSampleAddress(destination) ? destination.port : undefined,
  };
}

export async function followPorts(store: Store, servers: SampleServers, recorded: Partial<Ports>): Promise<void> {
  const { sourceId, pipelineId } = await findSampleIds(store);
  const [source, destination] = [sourceOf(servers), destinationOf(servers)];
  const { port, otherHosts } = source.connection;
  if (sourceId && recorded.source && (recorded.source !== port || recorded.standby !== otherHosts?.[0]?.port)) {
    await updateSource(store, sourceId, source);
  }
  if (pipelineId && recorded.destination && recorded.destination !== destination.connection.port) {
    await updatePipeline(store, pipelineId, { destination });
  }
}

export async function deleteRecords(store: Store): Promise<void> {
  const { sourceId, pipelineId } = await findSampleIds(store);
  if (pipelineId) await deletePipeline(store, pipelineId);
  if (sourceId) await deleteSource(store, sourceId);
  // What could not be cleaned up on the sample's servers is about to go with them.
  for (const { pipelineId, address } of await selectLeftoverSlots(store.db)) {
    if (isSampleAddress(address)) await settleLeftoverSlots(store.db, pipelineId, null);
  }
  for (const { id, destination } of await selectLeftoverClaims(store.db)) {
    if (destination.type === 'postgres' && isSampleAddress(destination)) await settleLeftoverClaim(store.db, id, null);
  }
}
