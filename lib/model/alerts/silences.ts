import { z } from 'zod';
import { actorSchema } from '../access/actor';
import { isoTime, parseTime } from '../monitoring/time-range';
import type { Severity } from '../states';
import { ALERT_CODES, isDangerToSource } from './codes';

export const SILENCE_LIMITS = { minutes: 7 * 24 * 60, daysAhead: 90, count: 100 };

export const silenceSchema = z
  .object({
    id: z.string(),
    pipelineId: z.string().nullable(),
    pipeline: z.string().nullable(),
    sourceId: z.string().nullable().describe("With a pipeline, that pipeline's source."),
    source: z.string().nullable(),
    code: z.string().nullable(),
    reason: z.string(),
    by: actorSchema,
    startsAt: z.iso.datetime(),
    endsAt: z.iso.datetime(),
    isActive: z.boolean().describe('False until it starts.'),
  })
  .meta({ id: 'Silence' });
export type Silence = z.infer<typeof silenceSchema>;

const idSchema = z.string().trim().min(1, 'Give an ID, or leave the field out.').max(64);
const CODES = Object.keys(ALERT_CODES);

export const createSilenceSchema = z.strictObject({
  pipelineId: idSchema.nullish(),
  sourceId: idSchema.nullish().describe("Covers the source's pipelines, slots and replicas too."),
  code: z
    .string()
    .trim()
    .toLowerCase()
    .refine((code) => CODES.includes(code), `No alert has this code. Use one of ${CODES.toSorted().join(', ')}.`)
    .meta({ enum: CODES })
    .nullish()
    .describe('Without it, alerts of danger to the source still get through.'),
  minutes: z
    .int()
    .min(1, 'A silence lasts a minute at least.')
    .max(SILENCE_LIMITS.minutes, 'A silence can last 7 days at most.'),
  reason: z
    .string()
    .overwrite((text) => text.replace(/[\s\p{Cc}]+/gu, ' ').trim())
    .min(1, 'Give a reason, for whoever is on call.')
    .max(300, 'Use at most 300 characters.'),
  startsAt: z
    .string()
    .refine((text) => parseTime(text) !== null, 'Give a time with its zone, such as 2026-03-14T03:10:00Z.')
    .overwrite((text) => {
      const atMs = parseTime(text);
      return atMs === null ? text : isoTime(atMs);
    })
    .meta({ format: 'date-time' })
    .nullish()
    .describe('The minutes count from then. Without it, the silence starts now.'),
});
export type CreateSilenceRequest = z.infer<typeof createSilenceSchema>;

/** What silences and routing tell alerts apart by. */
export interface AlertScope {
  code: string;
  pipelineId: string | null;
  sourceId: string;
  severity: Severity;
}

export function covers(silence: Pick<Silence, 'pipelineId' | 'sourceId' | 'code'>, alert: AlertScope): boolean {
  if (silence.pipelineId !== null && silence.pipelineId !== alert.pipelineId) return false;
  if (silence.sourceId !== null && silence.sourceId !== alert.sourceId) return false;
  if (silence.code !== null) return silence.code === alert.code;
  // A replica's alert is critical only while the source's commits wait for it.
  return !isDangerToSource(alert.code) && !(alert.code === 'replica_lagging' && alert.severity === 'critical');
}

/** Of the silences that cover the alert now, the one that lasts longest. */
export function silenceOf(silences: Silence[], alert: AlertScope): Silence | undefined {
  return silences
    .filter((silence) => silence.isActive && covers(silence, alert))
    .sort((one, other) => Date.parse(other.endsAt) - Date.parse(one.endsAt))[0];
}

export function describeScope({ pipeline, source }: Pick<Silence, 'pipeline' | 'source'>): string {
  return pipeline ?? (source === null ? 'Every pipeline and source' : `Source ${source}`);
}

export function describeCode({ code }: Pick<Silence, 'code'>): string {
  return code === null ? 'All but danger to the source' : (ALERT_CODES[code] ?? code);
}
