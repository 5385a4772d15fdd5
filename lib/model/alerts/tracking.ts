// When a finding becomes an alert, and when it stops being one. Time is counted in checks, so that an hour in which
// no runner was up is not taken for an hour of good health.
import { SLOT_CODES } from '../monitoring/advice/assess-slot';
import type { FindingIdentity } from '../monitoring/finding-identity';
import type { Severity } from '../states';
import type { Alert, AlertSubject, Ending } from './api';

export const CHECK_EVERY_MS = 5000;
const CHECKS_TO_FIRE = 3;
const CHECKS_TO_RESOLVE = 6;
/** Each return doubles the wait before resolving, up to 16 minutes. */
const MOST_DOUBLINGS = 5;
/** Half an hour without a return, and an alert starts afresh. */
const CHECKS_TO_FORGET = 360;

/** The worst severity that a channel has heard of. One that has `perhaps` heard is owed both the alert and its end. */
type Heard = Severity | 'perhaps' | undefined;

export interface TrackedAlert {
  identity: FindingIdentity;
  /** As last seen. */
  subject: AlertSubject;
  /** Null before it fires, and once it has resolved. */
  firedAt: string | null;
  /** The first of the sightings that made it fire, or that may yet do so. */
  firstSeenAt?: string;
  sightings: number;
  clearChecks: number;
  timesResolved: number;
  /** By the channel's ID. */
  told: Record<string, Heard>;
  /** The tables that it has been about since it fired. */
  tableOids?: number[];
  /** The thresholds by which it was last found. */
  thresholds?: number[];
  /** Why its finding has gone. */
  ending?: Ending;
  /** Why the last check neither saw its finding nor knew it to be over. */
  absence?: 'unconfirmed' | 'superseded';
  /** The silence or mute that its incident's timeline last told of. */
  silencedBy?: string;
}

export interface Sighting {
  identity: FindingIdentity;
  subject: AlertSubject;
  tableOids?: number[];
  thresholds?: number[];
}

export interface Message {
  channelId: string;
  change: Alert['change'];
  subject: AlertSubject;
  ending?: Ending;
}

export function afterSighting(before: TrackedAlert | undefined, sighting: Sighting, now: string): TrackedAlert {
  const seen = { ...sighting, clearChecks: 0, absence: undefined };
  const alert = { firedAt: null, sightings: 0, timesResolved: 0, told: {}, ...before, ...seen };
  if (alert.firedAt !== null) return alert;
  const sightings = alert.sightings + 1;
  const counted = { ...alert, firstSeenAt: sightings === 1 ? now : alert.firstSeenAt };
  return sightings < CHECKS_TO_FIRE ? { ...counted, sightings } : { ...counted, sightings: 0, firedAt: now };
}

/** For a check that found the finding gone. One that could not tell does not count. */
export function afterClearCheck(before: TrackedAlert, ending: Ending = 'recovered'): TrackedAlert {
  const alert = { ...before, ending, absence: undefined };
  // Checks made while the pipeline was stopped are no proof that it works, so another ending starts the count anew.
  const clearChecks = (ending === (before.ending ?? 'recovered') ? before.clearChecks : 0) + 1;
  if (alert.firedAt === null)
    return { ...alert, clearChecks, sightings: clearChecks < CHECKS_TO_RESOLVE ? alert.sightings : 0 };
  if (clearChecks < CHECKS_TO_RESOLVE * 2 ** Math.min(alert.timesResolved, MOST_DOUBLINGS))
    return { ...alert, clearChecks };
  return { ...alert, firedAt: null, clearChecks: 0, timesResolved: alert.timesResolved + 1 };
}

/** Whether `later` now speaks for the trouble that `earlier` told of. */
function takesPlaceOf(earlier: FindingIdentity, later: FindingIdentity): boolean {
  if (earlier.sourceId !== later.sourceId) return false;
  if (earlier.code === 'pipeline_failed' && later.code === 'source_unreachable') return true;
  if (earlier.pipelineId !== null) {
    const hidesAll = later.code === 'slot_lost' || later.code === 'pipeline_failed';
    const explainsSlot = SLOT_CODES.includes(earlier.code) && [...SLOT_CODES, 'intake_paused'].includes(later.code);
    return earlier.pipelineId === later.pipelineId && (hidesAll || explainsSlot);
  }
  if (earlier.replica !== undefined) return earlier.replica === later.replica;
  return earlier.slot !== null && earlier.slot === later.slot;
}

/**
 * A pipeline or slot shows only its worst finding, so a slot that is lost is no longer at risk. The earlier alert must
 * not resolve on that account, but it is no longer true as worded either. It waits, unlisted, for the later one to end.
 */
export function markSuperseded(alerts: TrackedAlert[]): TrackedAlert[] {
  const firing = alerts.filter(
    ({ firedAt, clearChecks, absence }) => firedAt !== null && clearChecks === 0 && !absence,
  );
  return alerts.map((alert) =>
    alert.absence && firing.some(({ identity }) => takesPlaceOf(alert.identity, identity))
      ? { ...alert, absence: 'superseded' }
      : alert,
  );
}

function newsFor(told: Heard, alert: TrackedAlert, getsIt: boolean): Alert['change'] | null {
  const { firedAt, clearChecks, absence, subject } = alert;
  if (firedAt === null) return told ? 'resolved' : null;
  if (!getsIt || clearChecks > 0 || absence === 'superseded') return null;
  if (!told || told === 'perhaps') return 'fired';
  return told === 'warning' && subject.severity === 'critical' ? 'worsened' : null;
}

/**
 * Brings each channel up to date. So a new channel, and every channel after a mute or a silence, hears what is firing
 * now. One that does not get the alert still hears of its end if it was told of it, or a pager would stay open.
 */
export function tell<Channel extends { id: string }>(
  alert: TrackedAlert,
  channels: Channel[],
  getsIt: (channel: Channel) => boolean,
): { alert: TrackedAlert; messages: Message[] } {
  const told: TrackedAlert['told'] = {};
  const messages: Message[] = [];
  for (const channel of channels) {
    const channelId = channel.id;
    const heard = alert.told[channelId];
    const change = newsFor(heard, alert, getsIt(channel));
    const knows = change === 'fired' || change === 'worsened' ? alert.subject.severity : heard;
    if (!knows) continue;
    if (change !== 'resolved') told[channelId] = knows;
    const severity = knows === 'perhaps' ? alert.subject.severity : knows;
    if (change) messages.push({ channelId, change, subject: { ...alert.subject, severity }, ending: alert.ending });
  }
  return { alert: { ...alert, told }, messages };
}

export function isForgotten({ firedAt, told, clearChecks, timesResolved }: TrackedAlert): boolean {
  if (firedAt !== null || Object.keys(told).length > 0) return false;
  return clearChecks >= (timesResolved > 0 ? CHECKS_TO_FORGET : CHECKS_TO_RESOLVE);
}
