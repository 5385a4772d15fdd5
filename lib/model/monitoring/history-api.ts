import { z } from 'zod';

export const HISTORY_RANGES = ['15m', '1h', '6h', '24h', '7d', '30d'] as const;
export type HistoryRange = (typeof HISTORY_RANGES)[number];

export const historyPointSchema = z
  .object({
    atMs: z.number(),
    waitingToSyncBytes: z.number().nullable(),
    lagMs: z.number().nullable(),
    exactLagMs: z
      .number()
      .nullable()
      .describe(
        'The peak among lags whose beginning was sampled. Where it differs from `lagMs`, that is a lower bound.',
      ),
    retainedBytes: z.number().nullable(),
    walRetentionRemainingBytes: z.number().nullable().describe('Null also while retention is unlimited.'),
    sourceWalBytesPerSecond: z.number().nullable(),
    confirmedBytesPerSecond: z.number().nullable(),
    rowsPerSecond: z.number().nullable(),
  })
  .meta({
    id: 'HistoryPoint',
    description: "One bucket of time. Null is a gap. Lag is the bucket's peak, and retention its low.",
  });
export type HistoryPoint = z.infer<typeof historyPointSchema>;

export const historyMarkerSchema = z
  .object({
    atMs: z.number(),
    kind: z.enum(['start', 'stop', 'restart', 'error']),
    label: z.string(),
  })
  .meta({ id: 'HistoryMarker' });
export type HistoryMarker = z.infer<typeof historyMarkerSchema>;

const incidentSpanSchema = z
  .object({
    fromMs: z.number(),
    toMs: z.number().nullable().describe('Null while it is open.'),
    severity: z.enum(['warning', 'critical']),
    title: z.string(),
  })
  .meta({ id: 'IncidentSpan' });
export type IncidentSpan = z.infer<typeof incidentSpanSchema>;

export const historySchema = z
  .object({
    range: z.enum(HISTORY_RANGES).nullable().describe('Null where `from` and `to` were given.'),
    fromMs: z.number(),
    toMs: z.number(),
    bucketMs: z.number(),
    points: z.array(historyPointSchema),
    markers: z.array(historyMarkerSchema),
    incidents: z
      .array(incidentSpanSchema)
      .optional()
      .describe("A pipeline's own incidents: of those that began in one bucket, the last to end of each severity."),
  })
  .meta({ id: 'History' });
export type History = z.infer<typeof historySchema>;
