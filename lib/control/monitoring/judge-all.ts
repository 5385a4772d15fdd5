import { formatRoughDuration } from '@/lib/model/format';
import { worstFirst, type Assessment } from '@/lib/model/monitoring/advice/assessment';
import { CAPACITY_CODES } from '@/lib/model/monitoring/advice/capacity';
import type { ConsumerReading } from '@/lib/model/monitoring/consumers';
import { findingKey, type FindingIdentity } from '@/lib/model/monitoring/finding-identity';
import { SOURCE_UNANSWERED, sourceUnreachable } from '@/lib/model/monitoring/findings';
import { allSlots, type SourceReading } from '@/lib/model/monitoring/slot-metrics';
import { OLD_DATABASE_OFF } from '@/lib/model/moves/findings';
import type { Finding } from '@/lib/model/pipelines/api';
import { isSlotOfAny } from '@/lib/model/pipelines/slot-names';
import { selectOwnPipelineIds } from '@/lib/store/pipelines/leftovers';
import { selectPipelines } from '@/lib/store/pipelines/pipelines';
import { selectSources } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { assessWithSource, stateOf } from '../pipelines/summarize-pipelines';
import { assessDatabase, assessForeignSlot, assessServer, assessStandby } from './judge-source';
import { FOR_A_CHECK, type Reader } from './live-readings';
import {
  homeSourceId,
  observeConsumers,
  observedReplicas,
  observeSources,
  type SourceObservation,
} from './observe-sources';

export interface Judgement {
  /** Worst first, no two with the same `findingKey`. */
  findings: Finding[];
  /** Whether an earlier finding is known to be over. False also while its subject cannot be judged. */
  isResolved(earlier: FindingIdentity): boolean;
  /** Whether it was about another consumer's slot, which is known to be gone. */
  isSlotDropped(earlier: FindingIdentity): boolean;
}

/** A pipeline, a slot, a standby or a source itself. */
interface Subject extends Assessment {
  whose: Omit<FindingIdentity, 'code'>;
}

/** A pipeline's own page shows these, but here the source answers for them. */
const OF_THE_SOURCE = ['source_unreachable', 'publication_blocks_writes', 'several_primaries', ...CAPACITY_CODES];

/** All but its pipelines. What another source on the same server lists is judged here too, but not told twice. */
function subjectsOf(
  observation: SourceObservation,
  reading: SourceReading,
  consumers: ConsumerReading | null | undefined,
  all: SourceObservation[],
  ownPipelineIds: string[],
): Subject[] {
  const { source } = observation;
  const whose = { sourceId: source.id, pipelineId: null, slot: null };
  const atHome = (database: string | null, subject: Subject): Subject =>
    homeSourceId(all, reading.serverKey, database) === source.id ? subject : { ...subject, verdicts: [] };
  const replicas = observedReplicas(observation);
  const standbySlots = new Set(replicas.map(({ slotName }) => slotName));
  return [
    atHome(null, { ...assessServer(observation), whose }),
    atHome(reading.database, { ...assessDatabase(observation, consumers), whose }),
    ...replicas.map((replica) =>
      atHome(null, { ...assessStandby(observation, replica), whose: { ...whose, replica: replica.id } }),
    ),
    ...allSlots(reading)
      .filter(({ name }) => !isSlotOfAny(ownPipelineIds, name))
      .map(({ name, database }) => {
        const subject = {
          ...assessForeignSlot(observation, name, standbySlots.has(name)),
          whose: { ...whose, slot: name },
        };
        return standbySlots.has(name) ? { ...subject, verdicts: [] } : atHome(database, subject);
      }),
  ];
}

/** One transaction holds every slot of its server, and is one cause. */
function byCause<One extends FindingIdentity>(one: One, all: SourceObservation[]): One {
  if (one.code !== 'held_by_transaction') return one;
  const serverKey = all.find(({ source }) => source.id === one.sourceId)?.reading?.serverKey ?? '';
  return { ...one, sourceId: homeSourceId(all, serverKey, null) ?? one.sourceId, pipelineId: null, slot: null };
}

/** An alert is read far from the page that tells of the source's rest, so the finding itself has to give its age. */
function withAge(finding: Finding, all: SourceObservation[]): Finding {
  const sampledAt = all.find(({ source }) => source.id === finding.sourceId)?.restingSince;
  if (!sampledAt) return finding;
  const age = formatRoughDuration(Date.now() - sampledAt.getTime());
  return { ...finding, message: `${finding.message} The source was last sampled ${age} ago.` };
}

/** Every finding of every source, each cause once. */
export async function judgeAll(store: Store, reader: Reader = FOR_A_CHECK): Promise<Judgement> {
  const all = await observeSources(store, await selectSources(store.db), reader);
  const consumers = await Promise.all(all.map((observation) => observeConsumers(store, observation, reader)));
  const [pipelines, ownPipelineIds] = await Promise.all([selectPipelines(store.db), selectOwnPipelineIds(store.db)]);
  const pipelineIds = pipelines.map(({ id }) => id);
  const subjects = all.flatMap((observation, index): Subject[] => {
    const { source, reading, error } = observation;
    const fed = pipelines.filter(({ sourceId }) => sourceId === source.id);
    const ofPipelines = fed.map((pipeline): Subject => {
      const { verdicts, openCodes } = assessWithSource(pipeline, observation);
      const whose = { sourceId: source.id, pipelineId: pipeline.id, slot: null };
      return { whose, openCodes, verdicts: verdicts.filter(({ code }) => !OF_THE_SOURCE.includes(code)) };
    });
    if (reading)
      return [...subjectsOf(observation, reading, consumers[index]?.reading, all, ownPipelineIds), ...ofPipelines];
    const feedsPipeline = fed.some((pipeline) => !['stopped', 'finished'].includes(stateOf(pipeline)));
    const isMovedAway = fed.length > 0 && fed.every(({ finishedAt }) => finishedAt);
    const unreachable = error && (isMovedAway ? OLD_DATABASE_OFF : sourceUnreachable(error, feedsPipeline));
    const verdicts = [unreachable ?? SOURCE_UNANSWERED];
    return [{ whose: { sourceId: source.id, pipelineId: null, slot: null }, verdicts, openCodes: [] }, ...ofPipelines];
  });

  const findings = new Map<string, Finding>();
  const found = subjects.flatMap(({ verdicts, whose: { sourceId, pipelineId } }) =>
    verdicts.map((verdict) => byCause({ ...verdict, sourceId, pipelineId }, all)),
  );
  for (const finding of worstFirst(found))
    if (!findings.has(findingKey(finding))) findings.set(findingKey(finding), withAge(finding, all));
  const open = new Set(
    subjects.flatMap(({ whose, openCodes }) => openCodes.map((code) => findingKey(byCause({ ...whose, code }, all)))),
  );
  const unread = new Set(all.filter(({ reading }) => !reading).map(({ source }) => source.id));
  return {
    findings: [...findings.values()],
    isResolved(earlier) {
      if (earlier.pipelineId !== null && !pipelineIds.includes(earlier.pipelineId)) return true;
      const { severity = 'info' } = findings.get(findingKey(earlier)) ?? {};
      const isFinished = pipelines.some(({ id, finishedAt }) => id === earlier.pipelineId && finishedAt);
      return (isFinished || !unread.has(earlier.sourceId)) && severity === 'info' && !open.has(findingKey(earlier));
    },
    isSlotDropped({ sourceId, pipelineId, slot }) {
      const reading = all.find(({ source }) => source.id === sourceId)?.reading;
      return pipelineId === null && slot !== null && !!reading && !allSlots(reading).some(({ name }) => name === slot);
    },
  };
}
