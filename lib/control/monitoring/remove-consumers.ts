import { isEtlSlot } from '@/lib/model/monitoring/consumers';
import { findSameMissing, matchReplicas } from '@/lib/model/monitoring/replicas';
import { isSlotOfAny } from '@/lib/model/pipelines/slot-names';
import { quoteName } from '@/lib/postgres/identifiers';
import { dropIdleSlot } from '@/lib/postgres/replication/slots';
import { deleteSlotHistory } from '@/lib/store/monitoring/history';
import { selectLinkedSources } from '@/lib/store/monitoring/links';
import { forgetReplica, selectKnownReplicas } from '@/lib/store/monitoring/replicas';
import { selectOwnPipelineIds } from '@/lib/store/pipelines/leftovers';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { changeAtSource } from '../audit/change-at-source';
import { recordChange } from '../audit/record-change';
import { conflict, ControlError, found, notFound } from '../control-error';
import { readLiveNow } from './live-readings';

/** Drops another consumer's slot, provided that nothing is reading it. */
export async function dropForeignSlot(store: Store, sourceId: string, name: string): Promise<void> {
  const source = found(await findSource(store.db, sourceId), 'source');
  if (isSlotOfAny(await selectOwnPipelineIds(store.db), name)) {
    const message = `The slot ${name} belongs to one of Tailrace's own pipelines.`;
    throw conflict('slot_is_ours', message, 'Deleting the pipeline removes its slots.');
  }
  if (isEtlSlot(name)) {
    const message = `The slot ${name} belongs to a supabase/etl pipeline, which Tailrace only watches.`;
    throw conflict('slot_read_only', message, 'Delete the pipeline in that engine, which removes its state as well.');
  }
  const change = { subject: { id: `${sourceId}/${name}`, name }, summary: `Dropped the slot on ${source.name}.` };
  const outcome = await changeAtSource(
    store,
    sourceId,
    change,
    (client) => dropIdleSlot(client, name),
    (result) => result === 'dropped',
  );
  if (outcome === 'missing') throw notFound('slot');
  if (outcome === 'in_use') {
    throw conflict('slot_in_use', `The slot ${name} is in use, so it was not dropped.`, 'Stop its consumer first.');
  }
  if (outcome === 'not_allowed') {
    const role = quoteName(source.address.user);
    throw new ControlError(422, {
      code: 'no_replication_right',
      message: `The role ${role} may watch slots, but not drop them.`,
      hint: `Run "alter role ${role} replication" on the source (on RDS, grant it rds_replication), or drop the slot there yourself.`,
    });
  }
  await deleteSlotHistory(store.db, { sourceId, slotName: name });
  // So that the next answer no longer lists it.
  await readLiveNow(store, source);
}

/** Forgets a standby that has gone, and its history, on every source of its server. It is listed again if it comes back. */
export async function dismissReplica(store: Store, sourceId: string, replicaId: string): Promise<void> {
  const source = found(await findSource(store.db, sourceId), 'source');
  const { reading } = await readLiveNow(store, source);
  const replica = found(
    matchReplicas(await selectKnownReplicas(store.db, [sourceId]), reading).find(({ id }) => id === replicaId),
    'replica',
  );
  if (replica.sender) {
    throw conflict(
      'replica_connected',
      `The replica ${replica.name || replica.id} is connected.`,
      'Only one that has gone can be dismissed.',
    );
  }
  const sources = await selectLinkedSources(store.db);
  const own = sources.find(({ id }) => id === sourceId);
  // A restart changes a server's key, and a source that rests may still have the earlier one.
  const neighbours = sources.filter(
    ({ id, address, links }) =>
      id !== sourceId &&
      (links.serverKey === (reading ?? own?.links)?.serverKey || (address !== null && address === own?.address)),
  );
  await store.transaction(async (tx) => {
    for (const { id } of neighbours) {
      const same = findSameMissing(replica, await selectKnownReplicas(tx, [id]), reading);
      if (same) await forgetReplica(tx, id, same.id);
    }
    await forgetReplica(tx, sourceId, replicaId);
    const subject = { id: `${sourceId}/${replicaId}`, name: replica.name || replica.id };
    await recordChange(tx, { subject, summary: `Dismissed the replica of ${source.name}.` });
  });
}
