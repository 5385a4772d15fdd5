// When a finding becomes an alert, and when it stops being one. Time is counted in checks, so that an hour in which
// no runner was up is not taken for an hour of good health.
import type { Alert, AlertSubject } from '../api/alerts';
import type { FindingIdentity } from '../finding-identity';
import type { Severity } from '../states';

export const CHECK_EVERY_MS = 5000;
const CHECKS_TO_FIRE = 3;
const CHECKS_TO_RESOLVE = 6;
/** Each return doubles the wait before resolving, up to 16 minutes. */
const MOST_DOUBLINGS = 5;
/** Half an hour without a return, and an alert starts afresh. */
const CHECKS_TO_FORGET = 360;

export interface TrackedAlert {
  identity: FindingIdentity;
  /** As last seen. */
  subject: AlertSubject;
  /** Null before it fires, and once it has resolved. */
  firedAt: string | null;
  sightings: number;
  clearChecks: number;
  timesResolved: number;
  /** The worst severity that each channel has heard of, by the channel's ID. */
  told: Record<string, Severity | undefined>;
}

export interface Sighting {
  identity: FindingIdentity;
  subject: AlertSubject;
}

export interface Message {
  channelId: string;
  change: Alert['change'];
  subject: AlertSubject;
}

export function afterSighting(before: TrackedAlert | undefined, sighting: Sighting, now: string): TrackedAlert {
  const alert = { firedAt: null, sightings: 0, timesResolved: 0, told: {}, ...before, ...sighting, clearChecks: 0 };
  if (alert.firedAt !== null) return alert;
  const sightings = alert.sightings + 1;
  return sightings < CHECKS_TO_FIRE ? { ...alert, sightings } : { ...alert, sightings: 0, firedAt: now };
}

/** For a check that found the trouble over. One that could not tell leaves the alert as it is. */
export function afterClearCheck(alert: TrackedAlert): TrackedAlert {
  const clearChecks = alert.clearChecks + 1;
  if (alert.firedAt === null)
    return { ...alert, clearChecks, sightings: clearChecks < CHECKS_TO_RESOLVE ? alert.sightings : 0 };
  if (clearChecks < CHECKS_TO_RESOLVE * 2 ** Math.min(alert.timesResolved, MOST_DOUBLINGS))
    return { ...alert, clearChecks };
  return { ...alert, firedAt: null, clearChecks: 0, timesResolved: alert.timesResolved + 1 };
}

function newsFor(told: Severity | undefined, { firedAt, clearChecks, subject }: TrackedAlert): Alert['change'] | null {
  if (firedAt === null) return told ? 'resolved' : null;
  if (clearChecks > 0) return null;
  if (!told) return 'fired';
  return told === 'warning' && subject.severity === 'critical' ? 'worsened' : null;
}

/** Brings each channel up to date. So a new channel, and every channel after a mute, hears what is firing now. */
export function tell(alert: TrackedAlert, channelIds: string[]): { alert: TrackedAlert; messages: Message[] } {
  const told: TrackedAlert['told'] = {};
  const messages: Message[] = [];
  for (const channelId of channelIds) {
    const heard = alert.told[channelId];
    const change = newsFor(heard, alert);
    const severity = change === 'fired' || change === 'worsened' ? alert.subject.severity : heard;
    if (!severity) continue;
    if (change !== 'resolved') told[channelId] = severity;
    if (change) messages.push({ channelId, change, subject: { ...alert.subject, severity } });
  }
  return { alert: { ...alert, told }, messages };
}

export function isForgotten({ firedAt, told, clearChecks, timesResolved }: TrackedAlert): boolean {
  if (firedAt !== null || Object.keys(told).length > 0) return false;
  return clearChecks >= (timesResolved > 0 ? CHECKS_TO_FORGET : CHECKS_TO_RESOLVE);
}
