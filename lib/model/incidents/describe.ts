import { ENDING_TEXTS } from '../alerts/endings';
import { CHECK_EVERY_MS } from '../alerts/tracking';
import { formatBytes, formatDuration } from '../format';
import { LONGEST_RANGE_MS, type FixedRange } from '../monitoring/time-range';
import type { StateLabel } from '../state-labels';
import { PEAK_FIGURES, type Incident, type IncidentEnding, type Moment, type OpenState, type PeakFigure } from './api';
import { GAP_MS } from './follow';

/** What caused an incident was often done shortly before it. */
export const LEAD_MS = 5 * 60_000;

const WHERE =
  'It is measured on the slot that the incident concerns, which for failed tables is their table-sync slot.';

interface PeakLabel {
  label: string;
  tile: string;
  meaning: string;
  format: (value: number) => string;
}

export const PEAK_LABELS: Record<PeakFigure, PeakLabel> = {
  lagMs: {
    label: 'Lag',
    tile: 'Peak lag',
    meaning: `The longest that WAL had been waiting during the incident. ${WHERE}`,
    format: formatDuration,
  },
  lagBytes: {
    label: 'Waiting to sync',
    tile: 'Peak waiting to sync',
    meaning: `The most WAL that had yet to be confirmed or replayed during the incident. ${WHERE}`,
    format: formatBytes,
  },
  retainedBytes: {
    label: 'Retained WAL',
    tile: 'Peak retained WAL',
    meaning: `The most WAL that the source kept during the incident. ${WHERE}`,
    format: formatBytes,
  },
};

const OPEN_LABELS: Record<OpenState, StateLabel> = {
  ongoing: { label: 'Ongoing', tone: 'warning', explanation: 'The last check found it.' },
  clearing: {
    label: 'Clearing',
    tone: 'neutral',
    passing: true,
    explanation: 'The finding has gone. The incident ends if it stays away.',
  },
  unconfirmed: {
    label: 'Unconfirmed',
    tone: 'neutral',
    explanation: 'No recent check has found it, or could tell that it is over, as when the source cannot be read.',
  },
  superseded: {
    label: 'Superseded',
    tone: 'neutral',
    explanation: 'Another finding speaks for this trouble now. This incident stays open while that one hides it.',
  },
};

const ENDINGS: Record<IncidentEnding, string> = {
  ...ENDING_TEXTS,
  recovered: 'Tailrace saw that the trouble was over.',
  unobserved: 'It went away while Tailrace was not checking, so when and how it ended is not known.',
};

const ENDING_WORDS: Record<IncidentEnding, string> = {
  recovered: 'Recovered',
  stopped: 'Pipeline stopped',
  deleted: 'Deleted',
  dismissed: 'Replica dismissed',
  dropped: 'Slot dropped',
  paused: 'Table paused',
  unpublished: 'Table unpublished',
  emptied: 'Table emptied',
  threshold: 'Threshold changed',
  downgraded: 'Now a note',
  uncertain: 'Ended',
  unobserved: 'Ended unseen',
};

export function incidentState({ state, ending, severity }: Incident): StateLabel {
  if (state === 'ongoing' && severity === 'critical') return { ...OPEN_LABELS.ongoing, tone: 'danger' };
  if (state !== 'ended') return OPEN_LABELS[state];
  const how = ending ?? 'unobserved';
  return { label: ENDING_WORDS[how], tone: how === 'recovered' ? 'ok' : 'neutral', explanation: ENDINGS[how] };
}

/** It is a lower bound while the incident is open, and where it had not been seen for a while when it ended. */
export function durationOf({ beganAt, lastSeenAt, endedAt }: Incident): { text: string; isAtLeast: boolean } {
  const isKnown = endedAt !== null && Date.parse(endedAt) - Date.parse(lastSeenAt) <= GAP_MS;
  const ms = Date.parse(isKnown ? endedAt : lastSeenAt) - Date.parse(beganAt);
  return { text: formatDuration(Math.round(ms / 1000) * 1000), isAtLeast: !isKnown };
}

/** The time to chart: the incident and a margin on each side. Of one that is too long for a range, the end. */
export function rangeAround({ beganAt, endedAt, checkedAt }: Incident): FixedRange {
  const [fromMs, toMs] = [Date.parse(beganAt), Date.parse(endedAt ?? checkedAt)];
  const marginMs = Math.max(2 * 60_000, Math.round((toMs - fromMs) / 10));
  return {
    fromMs: Math.max(fromMs - marginMs, toMs + marginMs - LONGEST_RANGE_MS),
    toMs: endedAt ? toMs + marginMs : toMs + CHECK_EVERY_MS,
  };
}

const OWN = { severity: null, by: null, actor: null, about: null, detail: null };

/** Figures that peaked together make one entry, and one that stayed at zero makes none. */
function peakMoments({ peaks, beganAt }: Incident): Moment[] {
  const byTime = new Map<number, string[]>();
  for (const figure of PEAK_FIGURES) {
    const [peak, { label, format }] = [peaks[figure], PEAK_LABELS[figure]];
    if (!peak?.value) continue;
    const atMs = Math.max(peak.atMs, Date.parse(beganAt));
    byTime.set(atMs, [...(byTime.get(atMs) ?? []), `${label} peaked at ${format(peak.value)}.`]);
  }
  return [...byTime].map(([atMs, texts]) => ({
    ...OWN,
    at: new Date(atMs).toISOString(),
    kind: 'peak',
    message: texts.join(' '),
  }));
}

/** Adds the peaks and the end to what was recorded on the way. */
export function timelineOf(incident: Incident, recorded: Moment[]): Moment[] {
  const { label, explanation } = incidentState(incident);
  const { endedAt: at } = incident;
  const ends: Moment[] = at ? [{ ...OWN, at, kind: 'ended', message: label, detail: explanation }] : [];
  return [...recorded, ...peakMoments(incident), ...ends].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}
