import { assessReplica } from '@/lib/model/advice/assess-replica';
import { assessSlot } from '@/lib/model/advice/assess-slot';
import type { Assessment, Verdict } from '@/lib/model/advice/assessment';
import type { Finding } from '@/lib/model/api/pipeline';
import type { MeasuredReplica } from '@/lib/model/replicas';
import { replicaTrendKey } from '@/lib/model/slot-trend';
import { observedSlot, slotFacts, type SourceObservation } from './observe-sources';

export function assessForeignSlot(observation: SourceObservation, name: string, isStandbys: boolean): Assessment {
  const facts = slotFacts(observation, observedSlot(observation, name, null), isStandbys ? 'standby' : 'foreign');
  return assessSlot(facts, observation.thresholds);
}

/** Its verdict may be about its slot. */
export function assessStandby(observation: SourceObservation, replica: MeasuredReplica): Assessment {
  const { reading, memory, thresholds } = observation;
  if (!reading) return { verdicts: [], openCodes: [] };
  const slotVerdicts = replica.slotName === null ? [] : assessForeignSlot(observation, replica.slotName, true).verdicts;
  const trend = memory?.trends[replicaTrendKey(replica.id)];
  return assessReplica({ replica, trend, nowMs: reading.atMs, slotVerdicts }, thresholds);
}

/** Of something that is no pipeline. */
export function asFindings({ source }: SourceObservation, verdicts: Verdict[]): Finding[] {
  return verdicts.map((verdict) => ({ ...verdict, pipelineId: null, sourceId: source.id }));
}
