import type { History, HistoryPoint, HistoryRange } from '@/lib/model/api/history';
import { bucketStartMs, RANGE_SPANS } from '@/lib/model/history-ranges';
import { mainSlotName } from '@/lib/model/slot-names';
import { selectMarkers } from '@/lib/store/activity';
import { selectBuckets, type HistoryBucket } from '@/lib/store/history';
import { findPipeline } from '@/lib/store/pipelines';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';

function toPoint(atMs: number, bucket: HistoryBucket | undefined): HistoryPoint {
  const perSecond = (amount = 0): number | null =>
    bucket?.measuredMs ? Math.round((amount * 100_000) / bucket.measuredMs) / 100 : null;
  return {
    atMs,
    waitingToSyncBytes: bucket?.waitingToSyncBytes ?? null,
    lagMs: bucket?.lagMs ?? null,
    retainedBytes: bucket?.retainedBytes ?? null,
    walRetentionRemainingBytes: bucket?.walRetentionRemainingBytes ?? null,
    sourceWalBytesPerSecond: perSecond(bucket?.sourceWalBytes),
    confirmedBytesPerSecond: perSecond(bucket?.confirmedBytes),
    rowsPerSecond: perSecond(bucket?.rowsApplied),
  };
}

export async function readHistory(store: Store, id: string, range: HistoryRange): Promise<History> {
  const { sourceId } = found(await findPipeline(store.db, id), 'pipeline');
  const { spanMs, bucketMs } = RANGE_SPANS[range];
  const toMs = Date.now();
  const fromMs = bucketStartMs(toMs - spanMs, bucketMs);
  const [buckets, markers] = await Promise.all([
    selectBuckets(store.db, { sourceId, slotName: mainSlotName(id) }, bucketMs, fromMs),
    selectMarkers(store.db, id, fromMs, bucketMs),
  ]);
  const byStart = new Map(buckets.map((bucket) => [bucket.atMs, bucket]));
  const starts = Array.from({ length: spanMs / bucketMs + 1 }, (_, index) => fromMs + index * bucketMs);
  // The bucket that has only just begun is not a gap yet.
  const points = starts
    .filter((atMs) => byStart.has(atMs) || atMs + bucketMs <= toMs)
    .map((atMs) => toPoint(atMs, byStart.get(atMs)));
  return { range, fromMs, toMs, bucketMs, points, markers };
}
