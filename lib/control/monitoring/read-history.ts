import { replicaLagSchema, type ReplicaHistory } from '@/lib/model/monitoring/api';
import type { History, HistoryPoint } from '@/lib/model/monitoring/history-api';
import { finestStoredMs, layOutBuckets, windowOf, type HistoryWindow } from '@/lib/model/monitoring/history-ranges';
import { UNKNOWN_LAG } from '@/lib/model/monitoring/replicas';
import type { TimeRange } from '@/lib/model/monitoring/time-range';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { selectIncidentSpans } from '@/lib/store/incidents/spans';
import { selectBuckets, type HistoryBucket, type SlotKey } from '@/lib/store/monitoring/history';
import { selectOldestBuckets, type HistoryOwner } from '@/lib/store/monitoring/oldest-buckets';
import { selectReplicaBuckets } from '@/lib/store/monitoring/replicas';
import { selectMarkers } from '@/lib/store/pipelines/activity';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { found } from '../control-error';
import { toAnswer } from '../to-answer';

function toPoint(atMs: number, bucket: HistoryBucket | undefined): HistoryPoint {
  const perSecond = (amount = 0): number | null =>
    bucket?.measuredMs ? Math.round((amount * 100_000) / bucket.measuredMs) / 100 : null;
  return {
    atMs,
    waitingToSyncBytes: bucket?.waitingToSyncBytes ?? null,
    lagMs: bucket?.lagMs ?? null,
    exactLagMs: bucket?.exactLagMs ?? null,
    retainedBytes: bucket?.retainedBytes ?? null,
    walRetentionRemainingBytes: bucket?.walRetentionRemainingBytes ?? null,
    sourceWalBytesPerSecond: perSecond(bucket?.sourceWalBytes),
    confirmedBytesPerSecond: perSecond(bucket?.confirmedBytes),
    rowsPerSecond: perSecond(bucket?.rowsApplied),
  };
}

async function storedWindow(store: Store, owner: HistoryOwner, range: TimeRange): Promise<HistoryWindow> {
  if (typeof range === 'string') return windowOf(range, Date.now());
  return windowOf(range, Date.now(), finestStoredMs(await selectOldestBuckets(store.db, owner), range.fromMs));
}

async function readPoints(store: Store, slot: SlotKey, window: HistoryWindow): Promise<HistoryPoint[]> {
  const buckets = await selectBuckets(store.db, slot, window);
  return layOutBuckets(window, buckets).map(([atMs, bucket]) => toPoint(atMs, bucket));
}

export async function readHistory(store: Store, id: string, range: TimeRange): Promise<History> {
  const { sourceId } = found(await findPipeline(store.db, id), 'pipeline');
  const slot = { sourceId, slotName: mainSlotName(id) };
  const window = await storedWindow(store, slot, range);
  const [points, markers, incidents] = await Promise.all([
    readPoints(store, slot, window),
    selectMarkers(store.db, id, window),
    selectIncidentSpans(store.db, id, window),
  ]);
  return { ...window, points, markers, incidents };
}

/** Of any slot. What another consumer does with the WAL is not known, so there are no rows and no markers. */
export async function readSlotHistory(
  store: Store,
  sourceId: string,
  slotName: string,
  range: TimeRange,
): Promise<History> {
  found(await findSource(store.db, sourceId), 'source');
  const window = await storedWindow(store, { sourceId, slotName }, range);
  const points = await readPoints(store, { sourceId, slotName }, window);
  return { ...window, points: points.map((point) => ({ ...point, rowsPerSecond: null })), markers: [] };
}

export async function readReplicaHistory(
  store: Store,
  sourceId: string,
  replicaId: string,
  range: TimeRange,
): Promise<ReplicaHistory> {
  found(await findSource(store.db, sourceId), 'source');
  const window = await storedWindow(store, { sourceId, replicaId }, range);
  const { bucketMs, fromMs, toMs } = window;
  const buckets = await selectReplicaBuckets(store.db, { sourceId, replicaId }, bucketMs, fromMs, toMs);
  const points = layOutBuckets(window, buckets).map(([atMs, bucket]) => ({
    atMs,
    ...toAnswer(replicaLagSchema, bucket ?? UNKNOWN_LAG),
  }));
  return { ...window, points, markers: [] };
}
