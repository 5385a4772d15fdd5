import type { Cause, Failure, Step } from '../failure';
import type { Settings } from './settings';

const FIRST_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 60_000;

export type GiveUpRule = Pick<Settings, 'giveUpAfterAttempts' | 'giveUpAfterMs'>;

export function retryDelayMs(attempts: number): number {
  return Math.min(FIRST_DELAY_MS * 2 ** (attempts - 1), LONGEST_DELAY_MS);
}

interface FailedAttempt {
  step: Step;
  cause: Cause;
  permanent: boolean;
  nowMs: number;
  retryAfterMs?: number;
}

/** Adds a failed attempt to a step's open incident, or opens one. Bookkeeping is retried for ever. */
export function afterFailedAttempt(open: Failure | undefined, attempt: FailedAttempt, rule: GiveUpRule): Failure {
  const { step, cause, permanent, nowMs, retryAfterMs = 0 } = attempt;
  const since = open?.since ?? new Date(nowMs).toISOString();
  const attempts = (open?.attempts ?? 0) + 1;
  const exhausted = attempts >= rule.giveUpAfterAttempts && nowMs - Date.parse(since) >= rule.giveUpAfterMs;
  const final = step !== 'bookkeeping' && (permanent || exhausted);
  const nextRetryAt = final ? null : new Date(nowMs + Math.max(retryDelayMs(attempts), retryAfterMs)).toISOString();
  return { ...cause, step, since, attempts, nextRetryAt };
}
