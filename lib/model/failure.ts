export const STEPS = ['initial_load', 'ingestion', 'cascade', 'bookkeeping'] as const;
export type Step = (typeof STEPS)[number];

const MAX_MESSAGE_BYTES = 2000;

/** What went wrong. */
export interface Cause {
  code: string;
  /** Tailrace's own words with the names of objects, and never a row's values: all that support may see. */
  summary: string;
  /** The summary and the underlying error's text, which may quote rows. At most 2,000 bytes. */
  message: string;
  hint?: string;
}

/** One incident: a step that has been failing since `since`. */
export interface Failure extends Cause {
  step: Step;
  since: string;
  attempts: number;
  /** Null when no retry will come. */
  nextRetryAt: string | null;
}

/** Cuts on a character boundary. */
export function truncateMessage(text: string): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(MAX_MESSAGE_BYTES));
  return text.slice(0, read);
}

interface Diagnosis {
  code: string;
  summary: string;
  hint?: string;
  /** The underlying error's text. */
  detail?: string;
  /** Retrying cannot help: the operator has to decide. */
  permanent?: boolean;
}

/** An error whose cause is understood. */
export class DiagnosedError extends Error {
  readonly diagnosis: Cause;
  readonly permanent: boolean;

  constructor(
    readonly details: Diagnosis,
    options?: ErrorOptions,
  ) {
    const { code, summary, hint, detail, permanent = false } = details;
    super(truncateMessage(detail ? `${summary} ${detail}` : summary), options);
    this.diagnosis = { code, summary: truncateMessage(summary), message: this.message, hint };
    this.permanent = permanent;
  }
}
