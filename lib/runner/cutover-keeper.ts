import { attemptLaterStep } from '@/lib/control/moves/later-steps';
import { attemptThaw } from '@/lib/control/moves/thaw';
import { watchOldDatabase } from '@/lib/control/moves/watch-old-database';
import { CUTOVER_FAILURES } from '@/lib/model/moves/failures';
import { retryDelayMs } from '@/lib/model/pipelines/retry';
import { failCutover, type CutoverRow } from '@/lib/store/moves/cutovers';
import { findPipeline, lockPipeline, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { findSource, type SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { Loop } from './loop';

const LOOK_EVERY_MS = 3000;
const THAW_RETRY_MS = 1000;
/** The process has a shorter limit of its own. This one is for a process that hangs, or crashes again and again. */
const FROZEN_LIMIT_MS = 120_000;

interface KeeperOptions {
  store: Store;
  pipelineId: string;
  holdsLock: () => boolean;
  hasProcess: () => boolean;
  frozenLimitMs?: number;
}

/**
 * Does what a cutover needs outside its process: it thaws the source after a failure, and after `done` takes the last
 * steps and watches the old database. The row says what is due, so any runner can go on from wherever another ended.
 */
export class CutoverKeeper {
  readonly #options: KeeperOptions;
  readonly #stopped = new AbortController();
  /** Two, since a later step can take hours. */
  readonly #loops: Loop[];
  #frozen: { id: string; sinceMs: number } | undefined;
  #watchAtMs = 0;
  #stepAtMs = 0;
  #failedAttempts = 0;

  constructor(options: KeeperOptions) {
    this.#options = options;
    const trouble = `The cutover of pipeline ${options.pipelineId} cannot use the state store.`;
    this.#loops = [new Loop(trouble, () => this.#guardSource()), new Loop(trouble, () => this.#takeStep())];
  }

  wake(): void {
    for (const loop of this.#loops) loop.wake();
  }

  /** It does not wait, as the attempt under way is safe to lose. */
  stop(): void {
    this.#stopped.abort();
    for (const loop of this.#loops) void loop.stop();
  }

  async #read(): Promise<{ pipeline: PipelineRecord; source: SourceRow; cutover: CutoverRow } | undefined> {
    const { store, pipelineId, holdsLock } = this.#options;
    const pipeline = holdsLock() ? await findPipeline(store.db, pipelineId) : undefined;
    if (!pipeline?.cutover) return undefined;
    const source = await findSource(store.db, pipeline.sourceId);
    return source && { pipeline, source, cutover: pipeline.cutover };
  }

  async #guardSource(): Promise<number> {
    const { store } = this.#options;
    const { source, cutover } = (await this.#read()) ?? {};
    if (!source || !cutover) return LOOK_EVERY_MS;
    if (cutover.needsThaw && !(await attemptThaw(store, source, cutover))) return THAW_RETRY_MS;
    if (cutover.state === 'running' && cutover.frozenAt) await this.#limitFreeze(cutover);
    if (cutover.state === 'done' && performance.now() >= this.#watchAtMs) {
      // A source with an interval is meant to fall asleep between two looks.
      this.#watchAtMs = performance.now() + (source.sampleIntervalSeconds ?? 1) * 1000;
      await watchOldDatabase(store, source, cutover);
    }
    return LOOK_EVERY_MS;
  }

  /** The time counts from when this runner first saw the freeze, so that a cutover goes on after any outage of Tailrace. */
  async #limitFreeze({ id, pipelineId }: CutoverRow): Promise<void> {
    const { store, frozenLimitMs = FROZEN_LIMIT_MS } = this.#options;
    if (this.#frozen?.id !== id) this.#frozen = { id, sinceMs: performance.now() };
    if (performance.now() - this.#frozen.sinceMs < frozenLimitMs) return;
    await store.transaction(async (tx) => {
      const pipeline = await lockPipeline(tx, pipelineId);
      if (pipeline?.cutover?.id === id) await failCutover(tx, pipelineId, CUTOVER_FAILURES.tooSlow);
    });
  }

  async #takeStep(): Promise<number> {
    const { store, hasProcess } = this.#options;
    if (performance.now() < this.#stepAtMs) return this.#stepAtMs - performance.now();
    const found = hasProcess() ? undefined : await this.#read();
    if (found?.cutover.state !== 'done') return LOOK_EVERY_MS;
    const hasWorked = await attemptLaterStep(store, found, this.#stopped.signal);
    this.#failedAttempts = hasWorked === false ? this.#failedAttempts + 1 : 0;
    if (hasWorked === undefined) this.#stepAtMs = Infinity;
    else if (!hasWorked) this.#stepAtMs = performance.now() + retryDelayMs(this.#failedAttempts);
    return 0;
  }
}
