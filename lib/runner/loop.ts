import { WakeUp } from '@/lib/engine/wake-up';
import { logger } from '@/lib/host/logger';

const RETRY_MS = 1000;

/** Repeats a step whenever it is woken, and otherwise after the pause that the step returns. */
export class Loop {
  readonly #wakeup = new WakeUp();
  readonly #ended: Promise<void>;
  #stopping = false;

  readonly wake = this.#wakeup.wake;

  /** `trouble` goes to the log when the step begins to fail, not on each attempt. */
  constructor(trouble: string, step: () => Promise<number>) {
    this.#ended = this.#run(trouble, step);
  }

  /** Resolves once the step under way has ended. */
  stop(): Promise<void> {
    this.#stopping = true;
    this.wake();
    return this.#ended;
  }

  async #run(trouble: string, step: () => Promise<number>): Promise<void> {
    // Lets the owner's constructor finish first.
    await Promise.resolve();
    for (let failing = false; !this.#stopping;) {
      let pauseMs = RETRY_MS;
      try {
        pauseMs = await step();
        failing = false;
      } catch (err) {
        if (!failing) logger.warn({ err }, trouble);
        failing = true;
      }
      await this.#wakeup.sleep(pauseMs);
    }
  }
}
