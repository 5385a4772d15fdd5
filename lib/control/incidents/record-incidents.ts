import { getConfig } from '@/lib/host/config';
import type { Alert, AlertStatus } from '@/lib/model/alerts/api';
import type { Silence } from '@/lib/model/alerts/silences';
import type { TrackedAlert } from '@/lib/model/alerts/tracking';
import { formatDuration } from '@/lib/model/format';
import { begin, follow, GAP_MS, hasIncident, type NewMoment } from '@/lib/model/incidents/follow';
import { incidentPath } from '@/lib/model/incidents/paths';
import type { FindingIdentity } from '@/lib/model/monitoring/finding-identity';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { newId } from '@/lib/store/ids';
import {
  changeIncident,
  findIncident,
  insertIncident,
  selectOpenIncidents,
  type IncidentRow,
} from '@/lib/store/incidents/incidents';
import { copyActivity, insertMoments } from '@/lib/store/incidents/moments';
import { selectFailedSlots, selectPeaks } from '@/lib/store/incidents/peaks';
import type { Queries } from '@/lib/store/store';
import type { Names } from '../alerts/compose-alert';

const MOST_TABLES = 20;

interface Round {
  /** The alerts before this check, by key. */
  known: Map<string, TrackedAlert>;
  names: Names;
  mute: AlertStatus['mute'];
  silenceOf: (alert: TrackedAlert) => Silence | undefined;
  /** Why nobody is told of an alert that fires now, unless it is a silence, which has an entry of its own. */
  whyUntold: (alert: TrackedAlert) => keyof typeof UNTOLD | null;
  nowMs: number;
}

const UNTOLD = {
  muted: 'No alert was sent then, as alerts were muted.',
  'no channel': 'No alert was sent then, as there was no alert channel.',
  'not routed': 'No alert was sent then, as no channel takes it.',
};

/** A subscription's trouble is found at its source, but touches none of the pipelines there. */
function concernedIds({ code, pipelineId, sourceId, slot, replica }: FindingIdentity, names: Names): string[] {
  if (pipelineId !== null) return [pipelineId];
  if (slot !== null || replica !== undefined || code.startsWith('subscription_')) return [];
  return [...names.pipelines].flatMap(([id, pipeline]) => (id !== null && pipeline.sourceId === sourceId ? id : []));
}

type Place = Pick<IncidentRow, 'pipeline' | 'source' | 'slot' | 'tables' | 'concernedIds'>;

/** What it concerns, added to what it concerned before. A name is kept once its owner is deleted. */
function placeOf({ identity, subject }: TrackedAlert, { names }: Round, before?: Place): Place {
  const named = (subject.tables ?? []).map(({ schema, name }) => ({ schema, name }));
  const tables = new Map([...(before?.tables ?? []), ...named].map((one) => [`${one.schema}\0${one.name}`, one]));
  return {
    pipeline: names.pipelines.get(identity.pipelineId)?.name ?? subject.pipeline,
    source: names.sources.get(identity.sourceId) ?? subject.source,
    slot: identity.slot ?? before?.slot ?? null,
    tables: [...tables.values()].slice(0, MOST_TABLES),
    concernedIds: [...new Set([...(before?.concernedIds ?? []), ...concernedIds(identity, names)])],
  };
}

/** The main slot goes on without a failed table, and so says nothing of how far behind that table is. */
async function slotsOf(
  tx: Queries,
  { code, pipelineId }: Pick<IncidentRow, 'code' | 'pipelineId'>,
  { slot, concernedIds: ids }: Place,
): Promise<string[]> {
  if (code === 'table_failed' && pipelineId !== null) return selectFailedSlots(tx, pipelineId);
  return slot === null ? ids.map(mainSlotName) : [slot];
}

/** For the check at which the alert fires, if nobody is told of it. */
function untold(alert: TrackedAlert | undefined, round: Round): NewMoment[] {
  const why = alert?.firedAt && !round.known.get(alert.subject.key)?.firedAt && round.whyUntold(alert);
  return why ? [{ at: new Date(round.nowMs), kind: 'alert', message: UNTOLD[why] }] : [];
}

async function open(tx: Queries, alert: TrackedAlert, round: Round): Promise<string> {
  const { code, pipelineId, sourceId, replica = null } = alert.identity;
  const [id, now, beganAt] = [
    newId(),
    new Date(round.nowMs),
    new Date(alert.firstSeenAt ?? alert.firedAt ?? round.nowMs),
  ];
  const place = placeOf(alert, round);
  const slots = await slotsOf(tx, alert.identity, place);
  const measured = await selectPeaks(tx, { sourceId, replica, slots }, beganAt);
  const [course, moments] = begin(alert, beganAt, { before: undefined, alert, measured, now });
  const key = alert.subject.key;
  await insertIncident(tx, { id, key, code, pipelineId, sourceId, replica, beganAt, ...place, ...course });
  await insertMoments(tx, id, [...moments, ...untold(alert, round)]);
  return id;
}

/** Returns whether its activity may have been missed: it has ended, has come back, or was not checked for a while. */
async function update(tx: Queries, row: IncidentRow, alert: TrackedAlert | undefined, round: Round): Promise<boolean> {
  const { id, key, sourceId, replica } = row;
  const place = alert && placeOf(alert, round, row);
  const slots = await slotsOf(tx, row, place ?? row);
  const measured = await selectPeaks(tx, { sourceId, replica, slots }, row.checkedAt);
  const [course, moments] = follow(row, { before: round.known.get(key), alert, measured, now: new Date(round.nowMs) });
  const { severity, title, message, nextStep, state, ending, endedAt, lastSeenAt, checkedAt, peaks } = course;
  await changeIncident(tx, id, {
    ...{ severity, title, message, nextStep, state, ending, endedAt, lastSeenAt, checkedAt, peaks },
    ...place,
  });
  await insertMoments(tx, id, [...moments, ...untold(alert, round)]);
  return state === 'ended' || endedAt !== row.endedAt || round.nowMs - row.checkedAt.getTime() > GAP_MS / 2;
}

/** Tells the timeline when a silence or the mute begins or ceases to hold the alert back. Returns which one does now. */
async function recordSilence(tx: Queries, id: string, alert: TrackedAlert, round: Round): Promise<string | undefined> {
  if (alert.firedAt === null) return undefined;
  const [silence, { mute, nowMs }] = [round.silenceOf(alert), round];
  const silencedBy = silence?.id ?? mute?.until;
  if (silencedBy === alert.silencedBy) return silencedBy;
  const entry = silence
    ? {
        actor: silence.by,
        message: `Silenced the alert for ${formatDuration(Math.ceil((Date.parse(silence.endsAt) - nowMs) / 60_000) * 60_000)}`,
        detail: silence.reason,
      }
    : { actor: mute?.actor, message: mute ? 'Muted all alerts.' : 'The alert is no longer silenced or muted.' };
  await insertMoments(tx, id, [{ at: new Date(nowMs), kind: 'silence', ...entry }]);
  return silencedBy;
}

/**
 * Brings the incidents up to date with the alerts of one check, and returns those alerts with their incidents' links.
 * It runs in the check's transaction, where runners take turns, so nothing is recorded twice.
 */
export async function recordIncidents(tx: Queries, tracked: TrackedAlert[], round: Round): Promise<TrackedAlert[]> {
  const alerts = new Map(tracked.map((alert) => [alert.subject.key, alert]));
  const ids = new Map<string, string>();
  const toReadInFull: string[] = [];
  for (const row of await selectOpenIncidents(tx)) {
    ids.set(row.key, row.id);
    if (await update(tx, row, alerts.get(row.key), round)) toReadInFull.push(row.id);
  }
  for (const [key, alert] of alerts) {
    // An alert may have fired under a release without incidents, and gets one only if its finding is still there.
    if (ids.has(key) || !hasIncident(alert) || alert.clearChecks > 0 || alert.absence) continue;
    const id = await open(tx, alert, round);
    ids.set(key, id);
    toReadInFull.push(id);
  }
  if (ids.size > 0) await copyActivity(tx, toReadInFull);
  for (const [key, incidentId] of ids) {
    const alert = alerts.get(key);
    if (!alert) continue;
    const incidentUrl = getConfig().publicUrl + incidentPath(incidentId);
    const silencedBy = await recordSilence(tx, incidentId, alert, round);
    alerts.set(key, { ...alert, silencedBy, subject: { ...alert.subject, incidentId, incidentUrl } });
  }
  return [...alerts.values()];
}

const NEWS: Partial<Record<Alert['change'], string>> = {
  worsened: 'word that it had become critical',
  resolved: 'word that it had ended',
};

/** For an attempt to send an alert. Of the failed ones only the first is news. */
export async function recordDelivery(
  tx: Queries,
  { incidentId, change }: Alert,
  attempt: { channelName: string; hasArrived: boolean; isFirst: boolean; nowMs: number },
): Promise<void> {
  const { channelName, hasArrived, isFirst, nowMs } = attempt;
  if (incidentId === undefined || !(hasArrived || isFirst) || !(await findIncident(tx, incidentId))) return;
  const message = `${hasArrived ? 'Sent' : 'Could not send'} ${NEWS[change] ?? 'the alert'}.`;
  await insertMoments(tx, incidentId, [{ at: new Date(nowMs), kind: 'alert', about: channelName, message }]);
}
