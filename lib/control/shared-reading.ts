import { setTimeout as sleep } from 'node:timers/promises';
import type { Cause } from '@/lib/model/failure';
import { diagnose } from '@/lib/postgres/diagnose';

export type Outcome<Reading> = { reading: Reading; error: null } | { reading: null; error: Cause };

/** For this long after a failure, viewers get that failure instead of waiting for the next attempt to time out. */
const FAILURE_STANDS_MS = 10_000;
/** How long a list of sources waits for a slow one. */
const PATIENCE_MS = 700;

/** One reading of a source for all who ask at about the same time. It never rejects. */
export class SharedReading<Reading> {
  #latest: { outcome: Outcome<Reading>; atMs: number } | undefined;
  #pending: Promise<Outcome<Reading>> | undefined;

  constructor(
    private readonly read: () => Promise<Reading>,
    private readonly sharedForMs: number,
  ) {}

  get #ageMs(): number {
    return performance.now() - (this.#latest?.atMs ?? -Infinity);
  }

  async get(): Promise<Outcome<Reading>> {
    const latest = this.#latest?.outcome;
    if (latest && this.#ageMs < this.sharedForMs) return latest;
    const next = this.refresh();
    if (!latest?.error) return next;
    return this.#ageMs < FAILURE_STANDS_MS ? latest : Promise.race([next, sleep(PATIENCE_MS, latest, { ref: false })]);
  }

  /** Settles for the previous reading, if that is recent, or for none. */
  async getSoon(): Promise<Outcome<Reading> | undefined> {
    const outcome = await Promise.race([this.get(), sleep(PATIENCE_MS, undefined, { ref: false })]);
    return outcome ?? (this.#ageMs < FAILURE_STANDS_MS ? this.#latest?.outcome : undefined);
  }

  refresh(): Promise<Outcome<Reading>> {
    return (this.#pending ??= this.#take());
  }

  async #take(): Promise<Outcome<Reading>> {
    const outcome = await this.read().then(
      (reading) => ({ reading, error: null }),
      (error: unknown) => ({ reading: null, error: diagnose(error, 'source').diagnosis }),
    );
    this.#latest = { outcome, atMs: performance.now() };
    this.#pending = undefined;
    return outcome;
  }
}
