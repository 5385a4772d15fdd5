import { forgetReplica } from '@/lib/store/monitoring/replicas';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { conflict, found } from '../control-error';
import { readLiveNow } from './live-readings';
import { observedReplicas, observeSources } from './observe-sources';

/** Forgets a standby that has gone, and its history. It is listed again if it comes back. */
export async function dismissReplica(store: Store, sourceId: string, replicaId: string): Promise<void> {
  const source = found(await findSource(store.db, sourceId), 'source');
  const replicas = (await observeSources(store, [source], { slots: readLiveNow })).flatMap(observedReplicas);
  const { name, connected } = found(
    replicas.find(({ id }) => id === replicaId),
    'replica',
  );
  if (connected) {
    throw conflict(
      'replica_connected',
      `The replica ${name} is connected.`,
      'Only one that has gone can be dismissed.',
    );
  }
  await forgetReplica(store.db, sourceId, replicaId);
}
