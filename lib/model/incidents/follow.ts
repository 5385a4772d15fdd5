// An incident is the record of one finding, whether or not it lasts long enough for its alert to fire. The alert decides
// when it ends, with the same guard against flapping, and this only writes down what each check made of the alert.
import type { Actor } from '../access/actor';
import type { AlertSubject } from '../alerts/api';
import type { TrackedAlert } from '../alerts/tracking';
import { formatDuration } from '../format';
import {
  PEAK_FIGURES,
  type IncidentEnding,
  type IncidentSeverity,
  type Moment,
  type OpenState,
  type Peaks,
} from './api';

/** Longer than it takes one runner to take over from another. */
export const GAP_MS = 60_000;

/** What the checks change of an incident. */
export interface Course extends Pick<AlertSubject, 'title' | 'message' | 'nextStep'> {
  severity: IncidentSeverity;
  state: OpenState | 'ended';
  ending: IncidentEnding | null;
  endedAt: Date | null;
  lastSeenAt: Date;
  checkedAt: Date;
  peaks: Peaks;
}

export type NewMoment = Pick<Moment, 'kind' | 'message'> &
  Partial<Omit<Moment, 'at' | 'by' | 'actor'>> & { at: Date; actor?: Actor };

export interface Check {
  /** The alert before this check and after it. */
  before: TrackedAlert | undefined;
  alert: TrackedAlert | undefined;
  /** The highest figures since the check before. */
  measured: Peaks;
  now: Date;
}

/** From its finding's first sighting, until that has stayed away for long enough. */
export function hasIncident({ firedAt, sightings }: TrackedAlert): boolean {
  return firedAt !== null || sightings > 0;
}

function wording({
  title,
  message,
  nextStep,
  severity,
}: AlertSubject): Pick<Course, keyof Course & keyof AlertSubject> {
  return { title, message, nextStep, severity: severity === 'critical' ? severity : 'warning' };
}

function told(kind: 'began' | 'changed', subject: AlertSubject, at: Date): NewMoment {
  const { title, message, severity } = wording(subject);
  // A finding's message may begin by repeating its title.
  return { at, kind, severity, message: title, detail: message.replace(`${title}. `, '') };
}

/** Of two equal figures, the earlier stays. */
export function higherPeaks(earlier: Peaks, later: Peaks): Peaks {
  const peaks = { ...earlier };
  for (const figure of PEAK_FIGURES) {
    const peak = later[figure];
    if (peak && peak.value > (peaks[figure]?.value ?? -1)) peaks[figure] = peak;
  }
  return peaks;
}

export function begin({ subject }: TrackedAlert, beganAt: Date, { measured, now }: Check): [Course, NewMoment[]] {
  const times = { endedAt: null, lastSeenAt: now, checkedAt: now };
  return [
    { ...wording(subject), ...times, state: 'ongoing', ending: null, peaks: measured },
    [told('began', subject, beganAt)],
  ];
}

function stillThere(course: Course, { subject }: TrackedAlert, check: Check): [Course, NewMoment[]] {
  const { before, measured, now } = check;
  const peaks = higherPeaks(course.peaks, measured);
  const isAsSevere = subject.severity === course.severity;
  // A title's number counts tables or subscriptions, so "1 table failed" must not replace "40 tables failed".
  const countOf = (title: string): number => Number.parseInt(title.replaceAll(',', '')) || 0;
  const growth = countOf(subject.title) - countOf(course.title);
  const isAtPeak = PEAK_FIGURES.some((figure) => peaks[figure] !== course.peaks[figure]);
  const isWorst = isAsSevere ? growth > 0 || (growth === 0 && isAtPeak) : subject.severity === 'critical';
  const moments: NewMoment[] = [];
  if (course.endedAt) {
    const absence = formatDuration(now.getTime() - course.endedAt.getTime());
    moments.push({ ...told('changed', subject, now), message: `Came back after ${absence}: ${subject.title}` });
  } else if (before && (before.subject.severity !== subject.severity || before.subject.title !== subject.title)) {
    moments.push(told('changed', subject, now));
  }
  const seen = { state: 'ongoing', ending: null, endedAt: null, lastSeenAt: now, peaks } as const;
  return [{ ...course, ...(isWorst && wording(subject)), ...seen }, moments];
}

function notFound(course: Course, { alert, measured, now }: Check, isAfterGap: boolean): Course {
  const isStanding = course.endedAt === null;
  // A pipeline that is starting cannot be judged, so the first clear check may come well after the gap.
  const ending = isStanding && isAfterGap ? 'unobserved' : course.ending;
  const next = { ...course, ending, peaks: isStanding ? higherPeaks(course.peaks, measured) : course.peaks };
  if (!alert || !hasIncident(alert))
    return { ...next, state: 'ended', ending: ending ?? 'unobserved', endedAt: course.endedAt ?? now };
  if (alert.absence) return { ...next, state: alert.absence };
  // A recovery that was seen stands, although the pipeline is stopped or deleted before the incident has ended.
  if (!isStanding && (alert.clearChecks > 1 || ending === 'recovered')) return { ...next, state: 'clearing' };
  const found = alert.ending ?? 'recovered';
  const isUnobserved = found === 'recovered' && ending === 'unobserved';
  return { ...next, state: 'clearing', ending: isUnobserved ? ending : found, endedAt: now };
}

/** An open incident after one more check, and what that adds to its timeline. */
export function follow(earlier: Course, check: Check): [Course, NewMoment[]] {
  const { alert, now } = check;
  const course = { ...earlier, checkedAt: now };
  const gapMs = now.getTime() - earlier.checkedAt.getTime();
  const message = `Tailrace made no checks for ${formatDuration(gapMs)}, so what happened then is not known.`;
  const gaps: NewMoment[] = gapMs > GAP_MS ? [{ at: earlier.checkedAt, kind: 'gap', message }] : [];
  if (alert && hasIncident(alert) && alert.clearChecks === 0 && !alert.absence) {
    const [next, moments] = stillThere(course, alert, check);
    return [next, [...gaps, ...moments]];
  }
  const next = notFound(course, check, gapMs > GAP_MS);
  if (next.state === 'ended' && check.before?.firedAt === null) {
    const at = next.endedAt ?? now;
    return [next, [...gaps, { at, kind: 'alert', message: 'No alert was sent, as fewer than three checks found it.' }]];
  }
  if (next.state !== 'superseded' || earlier.state === 'superseded') return [next, gaps];
  return [next, [...gaps, { at: now, kind: 'changed', message: 'Another finding took its place.' }]];
}
