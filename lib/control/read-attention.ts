import type { Attention, Finding, LeftoverSlots, PipelineSummary } from '@/lib/model/api/pipeline';
import { sourceUnreachable, worstFirst } from '@/lib/model/findings';
import { judgeRetention } from '@/lib/model/slot-findings';
import { slotPrefix } from '@/lib/model/slot-names';
import { selectLeftoverSlots, type LeftoverSlotsRow } from '@/lib/store/leftovers';
import { selectPipelines } from '@/lib/store/pipelines';
import { selectSources } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { dropSlotsSql } from './drop-slots-sql';
import { observedSlot, observeSources, slotFacts, type SourceObservation } from './observe-sources';
import { summarizePipelines } from './summarize-pipelines';

/** Clean-up usually takes less, and needs nobody's attention meanwhile. */
const CLEAN_UP_GRACE_MS = 8000;

function sourceFindings(
  observation: SourceObservation,
  pipelines: PipelineSummary[],
  ownPrefixes: string[],
): Finding[] {
  const { source, reading, error } = observation;
  const whose = { pipelineId: null, sourceId: source.id };
  if (!reading) {
    const feedsPipeline = pipelines.some(({ sourceId, state }) => sourceId === source.id && state !== 'stopped');
    return [{ ...sourceUnreachable(error, feedsPipeline), ...whose }];
  }
  return reading.slots
    .filter(({ name }) => !ownPrefixes.some((prefix) => name.startsWith(prefix)))
    .flatMap(
      ({ name }) => judgeRetention(slotFacts(observation, observedSlot(observation, name, null), 'foreign')) ?? [],
    )
    .map((verdict) => ({ ...verdict, ...whose }));
}

function describeLeftover(row: LeftoverSlotsRow): LeftoverSlots {
  const { pipelineId, pipelineName, sourceId, sourceName, slots, lastError } = row;
  const dropSql = dropSlotsSql(pipelineId);
  return {
    pipelineId,
    pipelineName,
    sourceId,
    sourceName,
    slots,
    dropSql,
    lastError,
    deletedAt: row.deletedAt.toISOString(),
  };
}

export async function readAttention(store: Store): Promise<Attention> {
  const observations = await observeSources(store, await selectSources(store.db));
  const pipelines = await summarizePipelines(store, await selectPipelines(store.db), observations);
  const leftovers = await selectLeftoverSlots(store.db);
  const ownPrefixes = [...pipelines.map(({ id }) => id), ...leftovers.map(({ pipelineId }) => pipelineId)].map(
    slotPrefix,
  );
  const findings = [
    ...observations.flatMap((observation) => sourceFindings(observation, pipelines, ownPrefixes)),
    // An unreachable source is named once, however many pipelines it feeds.
    ...pipelines.flatMap((pipeline) => pipeline.findings).filter(({ code }) => code !== 'source_unreachable'),
  ];
  const lingering = leftovers.filter(
    ({ lastError, deletedAt }) => lastError !== null || Date.now() - deletedAt.getTime() > CLEAN_UP_GRACE_MS,
  );
  return { findings: worstFirst(findings), leftovers: lingering.map(describeLeftover) };
}
