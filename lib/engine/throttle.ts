import { setTimeout as sleep } from 'node:timers/promises';

/** So that a changed limit takes effect this soon. */
const LONGEST_SLEEP_MS = 200;

/** Limits how fast all of a pipeline's copies, repairs and verifications read the source, together. */
export class Throttle {
  bytesPerSecond: number | null = null;
  private readBytes = 0;
  /** How many of those the time that has passed allows. It never runs ahead, so an idle spell earns no burst. */
  private allowedBytes = 0;
  private countedAtMs = 0;

  /** What the limit lets through in so much time. */
  bytesIn(ms: number): number {
    return this.bytesPerSecond === null ? Infinity : (this.bytesPerSecond * ms) / 1000;
  }

  /** Counts bytes that have been read, and waits until the limit allows them. Readers get their turns in order. */
  async spend(bytes: number, signal: AbortSignal): Promise<void> {
    this.countTime();
    const turn = (this.readBytes += bytes);
    while (this.bytesPerSecond !== null && this.allowedBytes < turn) {
      await sleep(Math.min((turn - this.allowedBytes) / this.bytesIn(1), LONGEST_SLEEP_MS), undefined, { signal });
      this.countTime();
    }
  }

  private countTime(): void {
    const nowMs = performance.now();
    this.allowedBytes = Math.min(this.allowedBytes + this.bytesIn(nowMs - this.countedAtMs), this.readBytes);
    this.countedAtMs = nowMs;
  }
}
