import { lagSecondsOf, type Thresholds } from '@/lib/model/alerts/thresholds';
import type { LagEvidence } from '@/lib/model/monitoring/advice/bottleneck';
import { layOutBuckets, windowOf } from '@/lib/model/monitoring/history-ranges';
import type { TimeRange } from '@/lib/model/monitoring/time-range';
import { addWorkloads, bottleneckOf, changesOf, measuredMs } from '@/lib/model/monitoring/workload';
import type { TableCount, Workload } from '@/lib/model/monitoring/workload';
import type { TableChangesHistory, WorkloadHistory } from '@/lib/model/monitoring/workload-api';
import { isPipelineSlot, mainSlotName } from '@/lib/model/pipelines/slot-names';
import type { TableName } from '@/lib/model/tables/table-name';
import type { SourceMemory } from '@/lib/store/monitoring/history';
import { findTableOid, selectTableNames, selectTimeBehind, selectWorkload } from '@/lib/store/monitoring/workload';
import type { WorkloadBucket } from '@/lib/store/monitoring/workload';
import { findPipeline, selectPipelines } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { found } from '../control-error';

const SHOWN_TABLES = 5;

type Totals = Pick<WorkloadHistory, 'timeMs' | 'bottleneck' | 'changes' | 'tables'>;

const sumOf = (buckets: WorkloadBucket[]): Workload => addWorkloads(buckets.map(({ workload }) => workload));

async function totalsOf(store: Store, id: string, buckets: WorkloadBucket[]): Promise<Totals> {
  const { timeMs, changes, tables } = sumOf(buckets);
  // Some of them may have left the publication.
  const busiest = tables.slice(0, 4 * SHOWN_TABLES);
  const names = await selectTableNames(
    store.db,
    id,
    busiest.map(([oid]) => oid),
  );
  const named = busiest.flatMap((count) => {
    const [oid, , , , mostUncounted] = count;
    const name = names.get(oid);
    return name ? { ...name, ...changesOf(count), isLowerBound: mostUncounted > 0 } : [];
  });
  return { timeMs, bottleneck: bottleneckOf(timeMs), changes, tables: named.slice(0, SHOWN_TABLES) };
}

export async function readWorkload(store: Store, id: string, range: TimeRange): Promise<WorkloadHistory> {
  found(await findPipeline(store.db, id), 'pipeline');
  const window = windowOf(range, Date.now());
  const buckets = await selectWorkload(store.db, id, window);
  const points = layOutBuckets(window, buckets).map(([atMs, bucket]) => ({
    atMs,
    timeMs: bucket && measuredMs(bucket.workload.timeMs) > 0 ? bucket.workload.timeMs : null,
  }));
  return { ...window, ...(await totalsOf(store, id, buckets)), points };
}

export async function readTableChanges(
  store: Store,
  id: string,
  table: TableName,
  range: TimeRange,
): Promise<TableChangesHistory> {
  found(await findPipeline(store.db, id), 'pipeline');
  const oid = found(await findTableOid(store.db, id, table), 'table');
  const window = windowOf(range, Date.now());
  const buckets = await selectWorkload(store.db, id, window);
  const figuresIn = ({ tables, mostUnlisted }: Workload): Pick<TableChangesHistory, 'changes' | 'isLowerBound'> => {
    const count: TableCount = tables.find(([listed]) => listed === oid) ?? [oid, 0, 0, 0, mostUnlisted];
    return { changes: changesOf(count), isLowerBound: count[4] > 0 };
  };
  const points = layOutBuckets(window, buckets).map(([atMs, bucket]) => ({
    atMs,
    ...(bucket ? figuresIn(bucket.workload) : { changes: null, isLowerBound: false }),
  }));
  return { ...window, ...figuresIn(sumOf(buckets)), points };
}

async function evidenceOf(store: Store, pipeline: { id: string; sourceId: string }): Promise<LagEvidence> {
  const window = await selectTimeBehind(store.db, pipeline, Date.now());
  const buckets = await selectWorkload(store.db, pipeline.id, window);
  const sinceMs = Math.min(window.toMs, ...buckets.map(({ atMs }) => atMs));
  return { sinceMs, ...(await totalsOf(store, pipeline.id, buckets)) };
}

/** What each pipeline that is behind has been doing, by the name of its main slot. While none is, this reads nothing. */
export async function readLagEvidence(
  store: Store,
  memories: SourceMemory[],
  thresholds: Thresholds,
): Promise<Map<string, LagEvidence>> {
  // The sampler's lag is a little older than the one that a finding goes by, so half the threshold is enough here.
  const leastMs = (isSample: boolean): number =>
    Math.min(lagSecondsOf(thresholds, isSample), thresholds.stallSeconds) * 500;
  const lags = new Map(memories.flatMap(({ lagsMs }) => Object.entries(lagsMs)));
  const isBehind = (slot: string, isSample: boolean): boolean => (lags.get(slot) ?? 0) >= leastMs(isSample);
  const mayBeBehind = [...lags.keys()].some((slot) => isPipelineSlot(slot) && isBehind(slot, true));
  const pipelines = mayBeBehind ? await selectPipelines(store.db) : [];
  const readings = pipelines
    .filter(({ id, observed, isSample }) => observed.hasProcess && isBehind(mainSlotName(id), isSample))
    .map(async (pipeline) => [mainSlotName(pipeline.id), await evidenceOf(store, pipeline)] as const);
  return new Map(await Promise.all(readings));
}
