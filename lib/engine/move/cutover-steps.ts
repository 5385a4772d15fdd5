import { setTimeout as sleep } from 'node:timers/promises';
import { pendingSteps, type CutoverStepName } from '@/lib/model/moves/cutover';
import type { CutoverChange, SaveCutover } from '../contract/cutover';

const ASK_AGAIN_MS = 200;

/** The state store has ended the cutover, as Cancel does. */
export class CutoverEnded extends Error {}

/** A cutover's steps, as the state store is told of them. */
export class CutoverSteps {
  private readonly steps = pendingSteps();
  private saved: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly id: string,
    private readonly saveCutover: SaveCutover,
    private readonly signal: AbortSignal,
  ) {}

  /** Ends the step before it. Nothing waits for the state store here, as most steps are inside the pause. */
  begin(name: CutoverStepName, endedWith?: string): void {
    if (this.steps.some((step) => step.name === name && step.state === 'running')) return;
    this.end('done', endedWith);
    this.patch(name, { state: 'running', startedAt: new Date().toISOString() });
    this.send();
  }

  describe(detail: string): void {
    const running = this.steps.find(({ state }) => state === 'running');
    if (!running || running.detail === detail) return;
    running.detail = detail;
    this.send();
  }

  end(state: 'done' | 'failed', detail: string | null = null): void {
    const running = this.steps.find((step) => step.state === 'running');
    if (running)
      Object.assign(running, { state, detail, durationMs: Date.now() - Date.parse(running.startedAt ?? '') });
  }

  /** Returns once the change is stored. A save that got no answer may have happened, and each can be repeated. */
  async save(change: CutoverChange): Promise<void> {
    await this.saved;
    for (;;) {
      const answer = await this.saveCutover({ id: this.id, steps: this.steps, change });
      if (answer === 'saved') return;
      if (answer === 'refused') throw new CutoverEnded();
      await sleep(ASK_AGAIN_MS, undefined, { signal: this.signal });
    }
  }

  private patch(name: CutoverStepName, fields: object): void {
    Object.assign(this.steps.find((step) => step.name === name) ?? {}, fields);
  }

  private send(): void {
    this.saved = this.saved.then(() =>
      this.saveCutover({ id: this.id, steps: this.steps, change: { kind: 'progress' } }),
    );
  }
}
