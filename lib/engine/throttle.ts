import { setTimeout as sleep } from 'node:timers/promises';

/** So that a changed limit takes effect this soon. */
const LONGEST_SLEEP_MS = 200;
/** Readers also spend time on other work, such as commits. This much of it counts towards their next turn. */
const MOST_CREDIT_MS = 1000;

/** Limits how fast all of a pipeline's copies, repairs and verifications read the source, together. */
export class Throttle {
  bytesPerSecond: number | null = null;
  /** All the bytes that readers have asked a turn for. Each turn ends when `allowedBytes` has reached the sum up to it. */
  private bookedBytes = 0;
  /** Rises with time, at the limit. It stays close to `bookedBytes`, so that a long idle spell earns no long burst. */
  private allowedBytes = 0;
  private countedAtMs = 0;

  /** What the limit lets through in so much time. */
  bytesIn(ms: number): number {
    return this.bytesPerSecond === null ? Infinity : (this.bytesPerSecond * ms) / 1000;
  }

  /** Waits until the limit allows bytes that have been read. It takes short turns, so that other readers get theirs between. */
  async spend(bytes: number, signal: AbortSignal, mostWaitMs = Infinity): Promise<void> {
    const deadlineMs = performance.now() + mostWaitMs;
    for (let left = bytes; left > 0 && this.bytesPerSecond !== null && performance.now() < deadlineMs;) {
      const share = Math.min(left, this.bytesIn(LONGEST_SLEEP_MS));
      left -= share;
      this.countTime();
      const turn = (this.bookedBytes += share);
      while (this.allowedBytes < turn && performance.now() < deadlineMs) {
        await sleep(Math.min((turn - this.allowedBytes) / this.bytesIn(1), LONGEST_SLEEP_MS), undefined, { signal });
        this.countTime();
      }
    }
  }

  private countTime(): void {
    const nowMs = performance.now();
    this.allowedBytes = Math.min(
      this.allowedBytes + this.bytesIn(nowMs - this.countedAtMs),
      this.bookedBytes + this.bytesIn(MOST_CREDIT_MS),
    );
    this.countedAtMs = nowMs;
  }
}
