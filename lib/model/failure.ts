import { z } from 'zod';

export const STEPS = ['initial_load', 'ingestion', 'cascade', 'bookkeeping'] as const;
export type Step = (typeof STEPS)[number];

const MAX_MESSAGE_BYTES = 2000;

/** What went wrong. */
export const causeSchema = z.object({
  code: z.string(),
  /** It may name objects. This is all that support may see. */
  summary: z.string().describe("Tailrace's own words, with no row values."),
  /** At most 2,000 bytes. */
  message: z.string().describe("The summary and the underlying error's text, which may quote rows."),
  hint: z.string().optional(),
  column: z
    .string()
    .optional()
    .describe(
      'In `destination_value_unfit`, the column that `asText` would cure. In `destination_rejected`, one that is NOT NULL.',
    ),
});
export type Cause = z.infer<typeof causeSchema>;

/** One incident: a step that has been failing since `since`. */
export const failureSchema = z
  .object({
    ...causeSchema.shape,
    step: z.enum(STEPS),
    since: z.iso.datetime(),
    attempts: z.number(),
    nextRetryAt: z.iso.datetime().nullable().describe('Null when no retry will come.'),
  })
  .meta({ id: 'Failure' });
export type Failure = z.infer<typeof failureSchema>;

/** Cuts on a character boundary. */
export function truncateMessage(text: string): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_MESSAGE_BYTES));
  return text.slice(0, read);
}

interface Diagnosis {
  code: string;
  summary: string;
  hint?: string;
  /** What the hint says to run. It ends the hint wherever there is no place for SQL. */
  sql?: string;
  /** The underlying error's text. */
  detail?: string;
  /** The source's column whose value does not fit. */
  column?: string;
  /** Retrying cannot help: the operator has to decide. */
  permanent?: boolean;
  /** How long the other side has asked to be left alone. */
  retryAfterMs?: number;
}

/** An error whose cause is understood. */
export class DiagnosedError extends Error {
  readonly diagnosis: Cause;
  readonly permanent: boolean;

  constructor(
    readonly details: Diagnosis,
    options?: ErrorOptions,
  ) {
    const { code, summary, sql, detail, column, permanent = false } = details;
    const hint = sql ? [details.hint, sql].join(' ') : details.hint;
    super(truncateMessage(detail ? `${summary} ${detail}` : summary), options);
    this.diagnosis = {
      code,
      summary: truncateMessage(summary),
      message: this.message,
      hint,
      ...(column && { column }),
    };
    this.permanent = permanent;
  }
}
