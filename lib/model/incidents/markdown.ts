import { actorLabel, TAILRACE } from '../access/actor';
import { isoTime } from '../monitoring/time-range';
import { SEVERITY_LABELS } from '../state-labels';
import { PEAK_FIGURES, type IncidentDetail, type Moment } from './api';
import { durationOf, incidentState, PEAK_LABELS } from './describe';

/**
 * Names come from users and databases, and must not become a link, an image, a tag or a mention in a ticket. Trackers
 * find mentions and bare addresses after they have undone escapes, so an invisible word joiner breaks those up. An
 * underscore inside a word means nothing to Markdown, and is left as it is, so that names stay readable.
 */
function escaped(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/[\\`*[\]<>|~&#$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, '\\$&')
    .replace(/@|:(?=\/\/)|\bwww(?=\.)/gi, '$&\u2060');
}

function fenced(code: string): string {
  const longestRun = Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}sql\n${code}\n${fence}`;
}

function utc(at: string | number): string {
  return isoTime(Math.floor(new Date(at).getTime() / 1000) * 1000)
    .replace('T', ' ')
    .replace('Z', ' UTC');
}

function row({ at, kind, severity, by, about, message, detail }: Moment): string {
  const heading = { began: 'Began', ended: 'Ended' }[kind as string];
  const lead = [heading, severity && SEVERITY_LABELS[severity].label, about].filter(Boolean).join(', ');
  const what = [lead && `${lead}:`, detail ? `${message}.` : message, detail].filter(Boolean).join(' ');
  return `| ${utc(at)} | ${escaped(actorLabel(by ?? TAILRACE))} | ${escaped(what)} |`;
}

/** For a ticket. It is made of findings and activity, which hold no credentials or row values. */
export function incidentMarkdown(incident: IncidentDetail): string {
  const { title, message, nextStep, pipeline, source, slot, beganAt, endedAt, peaks, url } = incident;
  const { text, isAtLeast } = durationOf(incident);
  const facts: [string, string | null | undefined][] = [
    ['State', incidentState(incident).label],
    ['Worst severity', SEVERITY_LABELS[incident.severity].label],
    ['Pipeline', pipeline],
    ['Source', source],
    ['Slot', slot],
    ['Began', utc(beganAt)],
    ['Ended', endedAt && utc(endedAt)],
    ['Duration', isAtLeast ? `At least ${text}` : text],
    ...PEAK_FIGURES.map((figure): [string, string | undefined] => {
      const [peak, { tile, format }] = [peaks[figure], PEAK_LABELS[figure]];
      return [tile, peak && format(peak.value)];
    }),
  ];
  const [advice = '', ...sql] = (nextStep ?? '').split('\n\n');
  const blocks = [
    `## Incident: ${escaped(title)}`,
    facts.flatMap(([label, value]) => (value ? `- **${label}:** ${escaped(value)}` : [])).join('\n'),
    `**At its worst:** ${escaped(message)}`,
    advice && `**Advice at the time:** ${escaped(advice)}`,
    sql.length > 0 && fenced(sql.join('\n\n')),
    '### Timeline',
    ['| Time | Who | What |', '| --- | --- | --- |', ...incident.timeline.map(row)].join('\n'),
    incident.isAbridged && 'Entries were left out of the middle of this long timeline.',
    url && `[Open in Tailrace](<${url}>)`,
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
