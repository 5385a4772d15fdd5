import { replicaLagSchema, type ReplicaHistory } from '@/lib/model/monitoring/api';
import type { HistoryRange } from '@/lib/model/monitoring/history-api';
import { layOutBuckets, windowOf } from '@/lib/model/monitoring/history-ranges';
import { UNKNOWN_LAG } from '@/lib/model/monitoring/replicas';
import { selectReplicaBuckets } from '@/lib/store/monitoring/replicas';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { found } from '../control-error';
import { toAnswer } from '../to-answer';

export async function readReplicaHistory(
  store: Store,
  sourceId: string,
  replicaId: string,
  range: HistoryRange,
): Promise<ReplicaHistory> {
  found(await findSource(store.db, sourceId), 'source');
  const window = windowOf(range, Date.now());
  const buckets = await selectReplicaBuckets(store.db, { sourceId, replicaId }, window.bucketMs, window.fromMs);
  const points = layOutBuckets(window, buckets).map(([atMs, bucket]) => ({
    atMs,
    ...toAnswer(replicaLagSchema, bucket ?? UNKNOWN_LAG),
  }));
  return { ...window, points, markers: [] };
}
