import { z } from 'zod';
import { ASKED_BY } from '../access/actor';
import { ENDINGS } from '../alerts/api';
import { cursorSchema, searchSchema } from '../api/queries';
import { replicaHistorySchema } from '../monitoring/api';
import { historySchema } from '../monitoring/history-api';
import { checkRange, RANGE_FIELDS } from '../monitoring/time-range';
import { workloadSchema } from '../monitoring/workload-api';
import { tableNameSchema } from '../tables/table-name';

export const INCIDENT_LIMITS = { days: 365, rows: 5000 };
export const INCIDENT_SEVERITIES = ['warning', 'critical'] as const;
export type IncidentSeverity = (typeof INCIDENT_SEVERITIES)[number];
export const INCIDENT_ENDINGS = [...ENDINGS, 'unobserved'] as const;
export type IncidentEnding = (typeof INCIDENT_ENDINGS)[number];
export const OPEN_STATES = ['ongoing', 'clearing', 'unconfirmed', 'superseded'] as const;
export type OpenState = (typeof OPEN_STATES)[number];

export const PEAK_FIGURES = ['lagMs', 'lagBytes', 'retainedBytes'] as const;
export type PeakFigure = (typeof PEAK_FIGURES)[number];
const peakSchema = z.object({
  value: z.number(),
  atMs: z.number(),
  slot: z.string().nullable().describe('Where it was measured. Null for the lag of a replica.'),
});
const peaksSchema = z
  .object({ lagMs: peakSchema, lagBytes: peakSchema, retainedBytes: peakSchema })
  .partial()
  .describe('The highest figures while it lasted. One that was never measured is absent.');
export type Peaks = z.infer<typeof peaksSchema>;

export const incidentSchema = z
  .object({
    id: z.string(),
    key: z.string().describe("Its alert's key, which a later incident of the same finding shares."),
    code: z.string(),
    severity: z.enum(INCIDENT_SEVERITIES).describe('The worst that it reached.'),
    title: z.string().describe('With `message` and `nextStep`, the finding as it read at its worst.'),
    message: z.string(),
    nextStep: z.string().nullable(),
    pipelineId: z.string().nullable(),
    pipeline: z.string().nullable().describe('Its last name, which is kept after it is deleted.'),
    sourceId: z.string(),
    source: z.string().nullable(),
    slot: z.string().nullable(),
    replica: z.string().nullable(),
    tables: z.array(tableNameSchema).describe('The first tables that its finding named.'),
    state: z.enum([...OPEN_STATES, 'ended']),
    ending: z.enum(INCIDENT_ENDINGS).nullable().describe('Only `recovered` means that it was seen to be cured.'),
    beganAt: z.iso.datetime().describe('When a check first found it.'),
    lastSeenAt: z.iso.datetime().describe('When a check last found it.'),
    checkedAt: z.iso.datetime().describe('When a check last looked for it.'),
    endedAt: z.iso.datetime().nullable().describe('When a check first found it gone for good.'),
    peaks: peaksSchema,
  })
  .meta({ id: 'Incident' });
export type Incident = z.infer<typeof incidentSchema>;

export const MOMENT_KINDS = ['began', 'changed', 'peak', 'activity', 'alert', 'silence', 'gap', 'ended'] as const;

export const momentSchema = z
  .object({
    at: z.iso.datetime(),
    kind: z.enum(MOMENT_KINDS),
    severity: z.enum(INCIDENT_SEVERITIES).nullable().describe("The finding's, where the entry tells of it."),
    ...ASKED_BY,
    about: z.string().nullable().describe("An alert's channel, or in a source's incident the pipeline."),
    message: z.string(),
    detail: z.string().nullable(),
  })
  .meta({ id: 'TimelineEntry' });
export type Moment = z.infer<typeof momentSchema>;

export const incidentDetailSchema = z
  .object({
    ...incidentSchema.shape,
    url: z.string().nullable().describe('Its permanent link. Null through a support link.'),
    isSubjectDeleted: z.boolean().describe('Its pipeline, or its source, is no longer there.'),
    timeline: z.array(momentSchema).describe('Oldest first.'),
    isAbridged: z.boolean().describe('Entries were left out of the middle of a long timeline.'),
    history: z
      .discriminatedUnion('of', [
        z.object({ of: z.literal('pipeline'), slot: z.string(), figures: historySchema, workload: workloadSchema }),
        z.object({ of: z.literal('slot'), slot: z.string(), figures: historySchema }),
        z.object({ of: z.literal('replica'), figures: replicaHistorySchema }),
      ])
      .nullable()
      .describe('Around its time, or from `from` to `to`. Null where it has nothing to chart.'),
  })
  .meta({ id: 'IncidentDetail' });
export type IncidentDetail = z.infer<typeof incidentDetailSchema>;

const choiceOf = <const Choice extends string>(choices: readonly Choice[]): z.ZodType<Choice, string> =>
  z.string().trim().toLowerCase().pipe(z.enum(choices)).meta({ enum: choices });

export const incidentsQuerySchema = z
  .object({
    pipeline: searchSchema.optional().describe("A pipeline's ID. Incidents of its whole source are included."),
    state: choiceOf(['open', 'ended']).optional(),
    severity: choiceOf(INCIDENT_SEVERITIES).optional(),
    search: searchSchema.optional(),
    ...RANGE_FIELDS,
    cursor: cursorSchema.optional(),
  })
  .superRefine(checkRange);
export type IncidentsQuery = z.infer<typeof incidentsQuerySchema>;

export const incidentQuerySchema = z.object({ from: RANGE_FIELDS.from, to: RANGE_FIELDS.to }).superRefine(checkRange);
export type IncidentQuery = z.infer<typeof incidentQuerySchema>;
