import { listChannels } from '@/lib/control/alerts/manage-channels';
import { summarizePipelines } from '@/lib/control/pipelines/summarize-pipelines';
import type { AlertChannel } from '@/lib/model/alerts/channels';
import type { Replica } from '@/lib/model/monitoring/api';
import type { FindingIdentity } from '@/lib/model/monitoring/finding-identity';
import { SAMPLE_EVERY_MS } from '@/lib/model/monitoring/history-ranges';
import type { Finding, PipelineSummary, Slot } from '@/lib/model/pipelines/api';
import { isSlotOfAny, slotPrefix } from '@/lib/model/pipelines/slot-names';
import { selectAlertSettings } from '@/lib/store/alerts/settings';
import { selectSourceMemories } from '@/lib/store/monitoring/history';
import { selectOwnPipelineIds } from '@/lib/store/pipelines/leftovers';
import { selectPipelines } from '@/lib/store/pipelines/pipelines';
import { selectSources } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { judgeAll } from '../judge-all';
import { FOR_A_CHECK } from '../live-readings';
import { observedSlot, observeSources, type SourceObservation } from '../observe-sources';
import { describeAllReplication } from '../read-replication';

interface Owned {
  source: string;
  /** Empty for what belongs to no pipeline. */
  pipeline: string;
}

/** All that /metrics and `tailrace status` tell, with sources and pipelines by name. */
export interface Readings {
  sources: { name: string; isUp: boolean; sampledAt: Date | null; sampleEveryMs: number }[];
  pipelines: (PipelineSummary & { rowsApplied: number })[];
  slots: (Slot & Owned)[];
  replicas: (Replica & { source: string })[];
  findings: (Finding & FindingIdentity & Owned)[];
  channels: AlertChannel[];
  alertsCheckedAt: Date | null;
}

/** Table-sync slots, and those that a deleted pipeline left. */
function otherOwnSlots(
  observation: SourceObservation,
  ownIds: string[],
  pipelines: PipelineSummary[],
): Readings['slots'] {
  return (observation.reading?.slots ?? []).flatMap(({ name }) => {
    const owner = pipelines.find(({ id }) => name.startsWith(slotPrefix(id)));
    if (!isSlotOfAny(ownIds, name)) return [];
    if (owner && (owner.slot.name === name || owner.sourceId !== observation.source.id)) return [];
    return { ...observedSlot(observation, name, null), source: observation.source.name, pipeline: owner?.name ?? '' };
  });
}

export async function gatherReadings(store: Store): Promise<Readings> {
  const sources = await selectSources(store.db);
  // First and alone: it waits for slow sources, and the readers below share what it has read.
  const observations = await observeSources(store, sources, FOR_A_CHECK);
  const records = await selectPipelines(store.db);
  const [summaries, replication, { findings }, ownIds, memories, channels, settings] = await Promise.all([
    summarizePipelines(store, records, observations),
    describeAllReplication(store, observations, FOR_A_CHECK),
    judgeAll(store),
    selectOwnPipelineIds(store.db),
    selectSourceMemories(
      store.db,
      sources.map(({ id }) => id),
    ),
    listChannels(store),
    selectAlertSettings(store.db),
  ]);
  const names = new Map<string | null, string>([...sources, ...records].map(({ id, name }) => [id, name]));
  const rowsApplied = new Map(records.map(({ id, observed }) => [id, observed.rowsApplied]));
  return {
    sources: observations.map(({ source: { id, name, sampleIntervalSeconds }, reading }) => ({
      name,
      isUp: reading !== null,
      sampledAt: memories.find(({ sourceId }) => sourceId === id)?.sampledAt ?? null,
      sampleEveryMs: sampleIntervalSeconds === null ? SAMPLE_EVERY_MS : sampleIntervalSeconds * 1000,
    })),
    pipelines: summaries.map((summary) => ({ ...summary, rowsApplied: rowsApplied.get(summary.id) ?? 0 })),
    slots: [
      ...summaries.map(({ slot, sourceName, name }) => ({ ...slot, source: sourceName, pipeline: name })),
      ...observations.flatMap((observation) => otherOwnSlots(observation, ownIds, summaries)),
      ...replication.flatMap(({ slots, sourceName }) =>
        slots.map((slot) => ({ ...slot, source: sourceName, pipeline: '' })),
      ),
    ],
    replicas: replication.flatMap(({ replicas, sourceName }) =>
      replicas.map((one) => ({ ...one, source: sourceName })),
    ),
    findings: findings.map((finding) => ({
      ...finding,
      source: names.get(finding.sourceId) ?? '',
      pipeline: names.get(finding.pipelineId) ?? '',
    })),
    channels,
    alertsCheckedAt: settings.checkedAt,
  };
}
