import { isDeepStrictEqual } from 'node:util';
import { endingOf, needsWorkingPipeline, type Aftermath } from '@/lib/model/alerts/endings';
import { thresholdsFor, type Thresholds } from '@/lib/model/alerts/thresholds';
import { afterClearCheck, afterSighting, markSuperseded, type TrackedAlert } from '@/lib/model/alerts/tracking';
import { hasIncident } from '@/lib/model/incidents/follow';
import { findingKey, type FindingIdentity } from '@/lib/model/monitoring/finding-identity';
import { selectTableOutcomes, selectTroubledOids } from '@/lib/store/alerts/alerts';
import { selectKnownReplicas } from '@/lib/store/monitoring/replicas';
import type { Queries } from '@/lib/store/store';
import type { Judgement } from '../monitoring/judge-all';
import { sight, type Names } from './compose-alert';

interface Check {
  judgement: Judgement;
  thresholds: Thresholds;
  names: Names;
  nowMs: number;
}

async function readAftermath(
  tx: Queries,
  { identity, tableOids = [], thresholds: foundBy }: TrackedAlert,
  { judgement, thresholds, names }: Check,
): Promise<Aftermath> {
  const { code, pipelineId, sourceId, replica } = identity;
  const pipeline = names.pipelines.get(pipelineId);
  const tables =
    pipelineId !== null && tableOids.length > 0 ? await selectTableOutcomes(tx, pipelineId, tableOids) : null;
  return {
    isDeleted: pipelineId === null ? !names.sources.has(sourceId) : !pipeline,
    isDismissed: replica !== undefined && !(await selectKnownReplicas(tx, [sourceId])).some(({ id }) => id === replica),
    isSlotDropped: judgement.isSlotDropped(identity),
    isStopped: pipeline?.wanted === 'stopped',
    isThresholdChanged: foundBy !== undefined && !isDeepStrictEqual(foundBy, thresholdsFor(code, thresholds)),
    isNote: judgement.findings.some((finding) => findingKey(finding) === findingKey(identity)),
    tables: tableOids.map((oid) => tables?.get(oid)),
  };
}

/** Adds to the tables of earlier checks, because one that is paused or removed drops out before the finding does. */
async function concernedOids(
  tx: Queries,
  { code, pipelineId }: FindingIdentity,
  before?: TrackedAlert,
): Promise<number[]> {
  if (pipelineId === null) return [];
  const earlier = before && hasIncident(before) ? (before.tableOids ?? []) : [];
  return [...new Set([...earlier, ...(await selectTroubledOids(tx, pipelineId, code))])];
}

/** The alerts as they stand after one more check. */
export async function trackAlerts(
  tx: Queries,
  known: Map<string, TrackedAlert>,
  check: Check,
): Promise<TrackedAlert[]> {
  const { judgement, thresholds, names, nowMs } = check;
  const next = new Map<string, TrackedAlert>();
  const failing = new Set(
    judgement.findings.filter(({ code }) => code === 'pipeline_failed').map((one) => one.pipelineId),
  );
  for (const [key, alert] of known) {
    const isHidden = failing.has(alert.identity.pipelineId) && needsWorkingPipeline(alert.identity);
    if (isHidden || !judgement.isResolved(alert.identity)) next.set(key, { ...alert, absence: 'unconfirmed' });
    else if (!hasIncident(alert)) next.set(key, afterClearCheck(alert, alert.ending));
    else next.set(key, afterClearCheck(alert, endingOf(alert.identity, await readAftermath(tx, alert, check))));
  }
  for (const finding of judgement.findings.filter(({ severity }) => severity !== 'info')) {
    const key = findingKey(finding);
    const sighting = {
      ...sight(finding, names),
      tableOids: await concernedOids(tx, finding, known.get(key)),
      thresholds: thresholdsFor(finding.code, thresholds),
    };
    next.set(key, afterSighting(known.get(key), sighting, new Date(nowMs).toISOString()));
  }
  return markSuperseded([...next.values()]);
}
