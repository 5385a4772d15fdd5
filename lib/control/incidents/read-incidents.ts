import { getConfig } from '@/lib/host/config';
import { askedBy, askedByAnyone } from '@/lib/model/access/actor';
import {
  incidentSchema,
  momentSchema,
  type Incident,
  type IncidentDetail,
  type IncidentQuery,
  type IncidentsQuery,
} from '@/lib/model/incidents/api';
import { rangeAround, timelineOf } from '@/lib/model/incidents/describe';
import { GAP_MS } from '@/lib/model/incidents/follow';
import { incidentPath } from '@/lib/model/incidents/paths';
import type { Page } from '@/lib/model/monitoring/logs-api';
import { rangeOf, type TimeRange } from '@/lib/model/monitoring/time-range';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { findIncident, selectIncidents, type IncidentRow } from '@/lib/store/incidents/incidents';
import { selectMoments } from '@/lib/store/incidents/moments';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { findShare } from '@/lib/store/support/shares';
import { ControlError, found } from '../control-error';
import { readHistory, readReplicaHistory, readSlotHistory } from '../monitoring/read-history';
import { readWorkload } from '../monitoring/read-workload';
import { toAnswer } from '../to-answer';

function toIncident(row: IncidentRow): Incident {
  if (row.state === 'ended') return toAnswer(incidentSchema, row);
  // With no runner up, what the last check found says nothing of the present.
  const state = Date.now() - row.checkedAt.getTime() > GAP_MS ? 'unconfirmed' : row.state;
  return toAnswer(incidentSchema, { ...row, state, ending: null, endedAt: null });
}

export async function listIncidents(store: Store, query: IncidentsQuery = {}): Promise<Page<Incident>> {
  const { entries, nextCursor } = await selectIncidents(store.db, query);
  return { entries: entries.map(toIncident), nextCursor };
}

/** An incident of a whole source, or of failed tables, charts the slot that retained the most. */
async function readCharts(store: Store, incident: Incident, range: TimeRange): Promise<IncidentDetail['history']> {
  const { pipelineId, sourceId, replica, peaks } = incident;
  const slot = peaks.retainedBytes?.slot ?? incident.slot;
  if (pipelineId !== null && (slot === null || slot === mainSlotName(pipelineId))) {
    const [figures, workload] = await Promise.all([
      readHistory(store, pipelineId, range),
      readWorkload(store, pipelineId, range),
    ]);
    return { of: 'pipeline', slot: mainSlotName(pipelineId), figures, workload };
  }
  if (replica !== null) return { of: 'replica', figures: await readReplicaHistory(store, sourceId, replica, range) };
  return slot ? { of: 'slot', slot, figures: await readSlotHistory(store, sourceId, slot, range) } : null;
}

async function describe(store: Store, row: IncidentRow, query: IncidentQuery): Promise<IncidentDetail> {
  const incident = toIncident(row);
  const [moments, subject] = await Promise.all([
    selectMoments(store.db, row.id),
    row.pipelineId === null ? findSource(store.db, row.sourceId) : findPipeline(store.db, row.pipelineId),
  ]);
  const recorded = moments.map((moment) => toAnswer(momentSchema, { ...moment, ...askedBy(moment.actor) }));
  return {
    ...incident,
    url: getConfig().publicUrl + incidentPath(row.id),
    isSubjectDeleted: !subject,
    timeline: timelineOf(incident, recorded),
    isAbridged: row.isAbridged,
    history: subject ? await readCharts(store, incident, rangeOf(query) ?? rangeAround(incident)) : null,
  };
}

export async function readIncident(store: Store, id: string, query: IncidentQuery = {}): Promise<IncidentDetail> {
  return describe(store, found(await findIncident(store.db, id), 'incident'), query);
}

/** Like the rest of what support sees, this is an allow-list. It leaves out the source's name. */
function allowedOfIncident(incident: Incident): Incident {
  const { id, key, code, severity, title, message, nextStep, pipelineId, pipeline, sourceId, slot, tables } = incident;
  const { state, ending, beganAt, lastSeenAt, checkedAt, endedAt, peaks } = incident;
  return {
    ...{ id, key, code, severity, title, message, nextStep, pipelineId, pipeline, sourceId, slot, tables },
    ...{ state, ending, beganAt, lastSeenAt, checkedAt, endedAt, peaks, source: null, replica: null },
  };
}

/** The pipeline's own, as support sees them: the open ones, and then the latest that have ended. */
export async function listSharedIncidents(store: Store, pipeline: string, range: IncidentsQuery): Promise<Incident[]> {
  const read = (state: 'open' | 'ended'): Promise<Page<IncidentRow>> =>
    selectIncidents(store.db, { ...range, pipeline, state }, { isOwnOnly: true });
  // In this order, one that ends between the two is missing for a moment, and is never listed twice.
  const [ended, open] = [await read('ended'), await read('open')];
  return [...open.entries, ...ended.entries].map((row) => allowedOfIncident(toIncident(row)));
}

/** A support link opens its own pipeline's incidents and no others, without who acted, a silence's reason or the channels. */
export async function readSharedIncident(
  store: Store,
  secret: string,
  incidentId: string,
  query: IncidentQuery = {},
): Promise<IncidentDetail> {
  const [share, row] = await Promise.all([findShare(store.db, secret), findIncident(store.db, incidentId)]);
  if (!share || row?.pipelineId !== share.pipelineId)
    throw new ControlError(404, {
      code: 'not_found',
      message: 'This link has expired, was revoked, or is incomplete.',
    });
  const whole = await describe(store, row, query);
  const { isSubjectDeleted, isAbridged, history } = whole;
  return {
    ...allowedOfIncident(whole),
    ...{ isSubjectDeleted, isAbridged, history, url: null },
    timeline: whole.timeline.map((moment) => ({
      ...{ at: moment.at, kind: moment.kind, severity: moment.severity, message: moment.message },
      ...{
        detail: moment.kind === 'silence' ? null : moment.detail,
        ...askedByAnyone(moment),
        about: null,
      },
    })),
  };
}
