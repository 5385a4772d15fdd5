import type { HistoryRange } from '@/lib/model/api/history';
import type { ReplicaHistory } from '@/lib/model/api/replication';
import { layOutBuckets, windowOf } from '@/lib/model/history-ranges';
import { UNKNOWN_LAG } from '@/lib/model/replicas';
import { selectReplicaBuckets } from '@/lib/store/replicas';
import { findSource } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';

export async function readReplicaHistory(
  store: Store,
  sourceId: string,
  replicaId: string,
  range: HistoryRange,
): Promise<ReplicaHistory> {
  found(await findSource(store.db, sourceId), 'source');
  const window = windowOf(range, Date.now());
  const buckets = await selectReplicaBuckets(store.db, { sourceId, replicaId }, window.bucketMs, window.fromMs);
  const points = layOutBuckets(window, buckets).map(([atMs, bucket]) => {
    const { writeLagBytes, flushLagBytes, replayLagBytes, writeLagMs, flushLagMs, replayLagMs } = bucket ?? UNKNOWN_LAG;
    return { atMs, writeLagBytes, flushLagBytes, replayLagBytes, writeLagMs, flushLagMs, replayLagMs };
  });
  return { ...window, points, markers: [] };
}
