import type { DiagnosedError, Failure, Step } from '@/lib/model/failure';
import { afterFailedAttempt, type GiveUpRule } from '@/lib/model/pipelines/retry';

/** The open failures of a table or a pipeline, one for each step. A step that keeps failing is one incident. */
export class Incidents {
  count = 0;
  /** In the order of their latest attempts. */
  private readonly open = new Map<Step, Failure>();

  constructor(private readonly rule: GiveUpRule) {}

  get latest(): Failure | undefined {
    return this.open.size === 0 ? undefined : [...this.open.values()].at(-1);
  }

  of(step: Step): Failure | undefined {
    return this.open.get(step);
  }

  fail(step: Step, { diagnosis, permanent, details }: DiagnosedError): Failure {
    const earlier = this.open.get(step);
    if (!earlier) this.count++;
    const attempt = { step, cause: diagnosis, permanent, nowMs: Date.now(), retryAfterMs: details.retryAfterMs };
    const failure = afterFailedAttempt(earlier, attempt, this.rule);
    this.open.delete(step);
    this.open.set(step, failure);
    return failure;
  }

  /** Puts the next retry off, and says why. One that was not made tells nothing new, and does not count towards giving up. */
  postpone(delayMs: number, reason: string): void {
    const { latest } = this;
    if (!latest?.nextRetryAt) return;
    const hint = latest.hint?.startsWith(reason) ? latest.hint : `${reason} ${latest.hint ?? ''}`.trim();
    this.open.set(latest.step, { ...latest, hint, nextRetryAt: new Date(Date.now() + delayMs).toISOString() });
  }

  clear(): void {
    this.open.clear();
  }

  /** Returns whether the step had been failing. */
  succeed(step: Step): boolean {
    return this.open.delete(step);
  }
}
