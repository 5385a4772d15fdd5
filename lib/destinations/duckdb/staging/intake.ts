import type { DiagnosedError } from '@/lib/model/failure';
import type { Journal } from './journal';

/** What the writers and the cascade know of each other, beyond the journal. */
export class Intake {
  /** Copies whose merge is failing, and why. The engine stops feeding them, and they must not use up the others' room. */
  readonly failing = new Map<string, DiagnosedError>();
  /** Why the cascade dropped a load that was still under way, by its copy. */
  readonly loadFailures = new Map<string, DiagnosedError>();
  private waiters = 0;

  constructor(
    readonly journal: Journal,
    readonly limitBytes: number,
  ) {}

  get isPaused(): boolean {
    return this.waiters > 0;
  }

  /** What the cascade can be expected to merge. */
  get mergeableBytes(): number {
    let total = 0;
    for (const [id, bytes] of this.journal.state.bytesByCopy) if (!this.failing.has(id)) total += bytes;
    return total;
  }

  /** Only what is committed counts, as no cascade could make room for the rest. */
  async waitForRoom(signal: AbortSignal): Promise<void> {
    while (this.mergeableBytes >= this.limitBytes) {
      this.waiters++;
      await this.journal.nextEntry(signal).finally(() => this.waiters--);
    }
  }
}
