import { setTimeout as sleep } from 'node:timers/promises';

/** So that a changed limit takes effect this soon. */
const LONGEST_SLEEP_MS = 200;

/** Limits how fast all of a pipeline's copies, repairs and verifications read the source, together. */
export class Throttle {
  bytesPerSecond: number | null = null;
  /** Read, and not yet paid for by waiting. */
  private owedBytes = 0;
  private countedAtMs = 0;

  /** Counts bytes that have been read, and waits until the limit allows more. */
  async spend(bytes: number, signal: AbortSignal): Promise<void> {
    this.count(bytes);
    while (this.bytesPerSecond !== null && this.owedBytes > 0) {
      await sleep(Math.min((1000 * this.owedBytes) / this.bytesPerSecond, LONGEST_SLEEP_MS), undefined, { signal });
      this.count(0);
    }
  }

  private count(bytes: number): void {
    const nowMs = performance.now();
    const paid = this.bytesPerSecond === null ? Infinity : (this.bytesPerSecond * (nowMs - this.countedAtMs)) / 1000;
    this.owedBytes = Math.max(this.owedBytes - paid, 0) + bytes;
    this.countedAtMs = nowMs;
  }
}
