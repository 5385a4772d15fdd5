import { recordProcessGone } from '@/lib/store/pipelines/reports';
import { claimPipeline, type Launch, type PipelineWork } from '@/lib/store/pipelines/work';
import type { Store } from '@/lib/store/store';
import { cleanUpAfter } from './clean-up';
import { cleanUpAgain } from './clean-up-again';
import { CutoverKeeper } from './cutover-keeper';
import { Loop } from './loop';
import { PipelineRun } from './pipeline-run';

const IDLE_MS = 5000;
const CLEAN_UP_RETRY_MS = 10_000;
/** After a process stopped on a signal, long enough for the runner to learn that it is stopping too. */
const SIGNAL_PAUSE_MS = 1000;

export interface SupervisorOptions {
  store: Store;
  processPath: string;
  holdsLock: () => boolean;
}

/**
 * Makes one pipeline follow what is wanted of it. The lock is needed to start a process, but not to keep one: it goes
 * on through an outage of the store, until another runner's higher epoch shows that it has been replaced.
 */
export class PipelineSupervisor {
  readonly #options: SupervisorOptions;
  readonly #loop: Loop;
  #cleanUp: Loop | undefined;
  #cutover: CutoverKeeper | undefined;
  #work: PipelineWork;
  #run: PipelineRun | undefined;
  /** Of the latest process, until this runner has cleaned up after it. */
  #uncleaned: Launch | undefined;
  #stopping = false;

  constructor(options: SupervisorOptions, work: PipelineWork) {
    this.#options = options;
    this.#work = work;
    this.#loop = new Loop(`Pipeline ${work.id} cannot use the state store. Its reports are kept.`, () => this.#step());
    this.follow(work);
  }

  get hasProcess(): boolean {
    return this.#run !== undefined && this.#run.end === undefined;
  }

  follow(work: PipelineWork): void {
    this.#work = work;
    this.#instruct();
    this.#loop.wake();
    if (work.hasLeftovers && !this.#stopping) {
      this.#cleanUp ??= new Loop(`The clean-up of pipeline ${work.id} cannot use the state store.`, () => this.#tidy());
    }
    if (work.hasCutover && !this.#stopping) {
      const { store, holdsLock } = this.#options;
      this.#cutover ??= new CutoverKeeper({ store, pipelineId: work.id, holdsLock, hasProcess: () => this.hasProcess });
      this.#cutover.wake();
    }
  }

  /** Resolves when the process has ended. */
  async stopProcess(): Promise<void> {
    this.#stopping = true;
    this.#instruct();
    await this.#run?.ended;
  }

  /** Resolves when the last report is stored too, and rejects if that fails. It may then be called again. */
  async stop(): Promise<void> {
    void this.#cleanUp?.stop();
    this.#cutover?.stop();
    await Promise.all([this.stopProcess(), this.#loop.stop()]);
    this.#run?.markStopped();
    await this.#run?.outbox.flush();
  }

  /** As `stop`, for a pipeline that needs no runner any more. */
  async retire(): Promise<void> {
    await this.stop();
    if (this.#uncleaned) await cleanUpAgain(this.#options.store, this.#uncleaned);
  }

  #isCurrent(run: PipelineRun): boolean {
    const { shouldRun, revision, epoch } = this.#work;
    return shouldRun && revision <= run.revision && epoch <= run.epoch;
  }

  #instruct(): void {
    const run = this.#run;
    if (!run || run.end) return;
    if (this.#isCurrent(run) && !this.#stopping) run.child.setDesired(this.#work.desired);
    else run.child.stop();
  }

  async #step(): Promise<number> {
    const run = this.#run;
    if (run) {
      // Read before the flush, which then holds the process's last word.
      const { end } = run;
      await run.outbox.flush();
      if (!end) return IDLE_MS;
      // A finished pipeline keeps its supervisor for the watch, and would otherwise store heartbeats for ever.
      if (this.#work.isFinished) this.#run = this.#uncleaned = undefined;
      const dueAtMs = end.crash ? Date.parse(end.crash.nextRetryAt ?? '') : end.atMs + SIGNAL_PAUSE_MS;
      if (this.#isCurrent(run) && Number.isNaN(dueAtMs)) return IDLE_MS;
      if (this.#isCurrent(run) && Date.now() < dueAtMs) return Math.min(dueAtMs - Date.now(), IDLE_MS);
    }
    if (this.#stopping || !this.#options.holdsLock()) return IDLE_MS;
    if (this.#work.shouldRun) await this.#launch();
    else if (this.#work.hasProcess) await recordProcessGone(this.#options.store, this.#work.id);
    this.#cleanUp?.wake();
    this.#cutover?.wake();
    return IDLE_MS;
  }

  async #launch(): Promise<void> {
    const { store, processPath } = this.#options;
    const earlierCrash = (this.#run && this.#isCurrent(this.#run) ? this.#run.end?.crash : null) ?? null;
    const launch = await claimPipeline(store, this.#work.id, earlierCrash);
    if (!launch) return;
    if (this.#stopping) return recordProcessGone(store, this.#work.id);
    const { desired } = this.#work;
    this.#uncleaned = launch;
    this.#run = new PipelineRun({ store, processPath, launch, desired, earlierCrash, onNews: this.#loop.wake });
    this.#instruct();
  }

  async #tidy(): Promise<number> {
    // A process on its way out could still make a slot, or write a checkpoint.
    const mayStillWrite = this.#run && !this.#run.end && !this.#isCurrent(this.#run);
    if (this.#work.hasLeftovers && !mayStillWrite && this.#options.holdsLock()) {
      if (!this.hasProcess) this.#uncleaned = undefined;
      await cleanUpAfter(this.#options.store, this.#work.id);
    }
    return CLEAN_UP_RETRY_MS;
  }
}
