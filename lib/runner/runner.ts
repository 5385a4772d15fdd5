import { setTimeout as sleep } from 'node:timers/promises';
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { isHome } from '@/lib/store/pipelines/file-homes';
import { readWork, type PipelineWork, type Work } from '@/lib/store/pipelines/work';
import { prune } from '@/lib/store/prune';
import { RunnerSession } from '@/lib/store/runner-session';
import type { Store } from '@/lib/store/store';
import { beginDueVerifications } from '@/lib/store/verification/schedules';
import { Alerter } from './alerter';
import { Loop } from './loop';
import { PipelineSupervisor } from './pipeline-supervisor';
import { Sampler } from './sampler';

/** Also the heartbeat of the runner's session, and the longest that a free lock goes unnoticed. */
const POLL_MS = 5000;
const PRUNE_EVERY_MS = 300_000;
const SCHEDULE_EVERY_MS = 15_000;
/** After an outage of the store, how long the other runners have to take back the pipelines that they kept running. */
const RECLAIM_MS = 4000;
const LAST_REPORTS_LIMIT_MS = 1500;
const LAST_ALERT_LIMIT_MS = 5000;
const SAMPLE_LOCK = 'sample';
const ALERTS_LOCK = 'alerts';

export interface SampleSupervisor {
  wake(): void;
  stop(): Promise<void>;
}

export interface RunnerOptions {
  store: Store;
  /** The bundle of `pipeline-process.ts`. */
  pipelineProcessPath: string;
  /** Called when this runner becomes the one in charge of the sample. */
  superviseSample?: () => SampleSupervisor;
}

const pipelineLock = (id: string): string => `pipeline ${id}`;
const sourceLock = (id: string): string => `source ${id}`;

/** Makes the observed state follow the wanted one. Runners share the work by locks, and take over from one another. */
class Runner {
  readonly #options: RunnerOptions;
  readonly #supervisors = new Map<string, PipelineSupervisor>();
  readonly #samplers = new Map<string, Sampler>();
  /** Pipelines whose supervisors are winding up. */
  readonly #retiring = new Set<string>();
  readonly #loop: Loop;
  readonly #pruning: Loop;
  readonly #alerter: Alerter;
  readonly #scheduling: Loop;
  #sample: SampleSupervisor | undefined;
  #session: RunnerSession | undefined;
  #reclaimUntilMs = 0;
  #stopping = false;

  constructor(options: RunnerOptions, onFirstAttempt: () => void) {
    this.#options = options;
    this.#loop = new Loop('The runner cannot use the state store. Pipelines keep running.', () =>
      this.#reconcile().finally(onFirstAttempt),
    );
    this.#alerter = new Alerter(options.store, () => this.#holds(ALERTS_LOCK));
    this.#pruning = new Loop('The state store cannot be pruned.', async () => {
      await prune(options.store.db, Date.now());
      return PRUNE_EVERY_MS;
    });
    this.#scheduling = new Loop('Scheduled verifications cannot be started.', async () => {
      await beginDueVerifications(options.store);
      return SCHEDULE_EVERY_MS;
    });
  }

  /** Waits for every process, but only briefly for a store that may be down. */
  async stop(): Promise<void> {
    this.#stopping = true;
    const supervisors = [...this.#supervisors.values()];
    const parts = [this.#loop, this.#pruning, this.#scheduling, ...this.#samplers.values(), ...supervisors];
    const stored = Promise.allSettled(parts.map((part) => part.stop()));
    const alerted = Promise.race([this.#alerter.stop(), sleep(LAST_ALERT_LIMIT_MS, undefined, { ref: false })]);
    await Promise.all(supervisors.map((supervisor) => supervisor.stopProcess()));
    await Promise.race([stored, sleep(LAST_REPORTS_LIMIT_MS, undefined, { ref: false })]);
    await Promise.all([this.#sample?.stop(), alerted]);
    this.#session?.close();
  }

  #holds(lock: string): boolean {
    return this.#session?.holds(lock) ?? false;
  }

  async #reconcile(): Promise<number> {
    const { store, superviseSample } = this.#options;
    if (!this.#session || this.#session.ended) {
      const session = await RunnerSession.open(store.databaseUrl, this.#loop.wake);
      if (this.#session) this.#reclaimUntilMs = Date.now() + RECLAIM_MS;
      this.#session = session;
    }
    const work = await readWork(store.db);
    work.pipelines = work.pipelines.filter(({ homeId }) => isHome(store, homeId));
    await this.#session.tryLocks([
      ...work.pipelines.filter((pipeline) => this.#mayTake(pipeline)).map(({ id }) => pipelineLock(id)),
      ...work.sourceIds.map(sourceLock),
      ALERTS_LOCK,
      ...(superviseSample ? [SAMPLE_LOCK] : []),
    ]);
    if (this.#stopping) return 0;
    this.#followPipelines(work);
    await this.#followSources(work);
    if (this.#holds(SAMPLE_LOCK)) (this.#sample ??= superviseSample?.())?.wake();
    else void this.#sample?.stop();
    return POLL_MS;
  }

  #mayTake({ id, hasProcess }: PipelineWork): boolean {
    return !hasProcess || Date.now() > this.#reclaimUntilMs || this.#supervisors.get(id)?.hasProcess === true;
  }

  #followPipelines({ pipelines }: Work): void {
    const { store, pipelineProcessPath: processPath } = this.#options;
    const wanted = new Set(pipelines.map(({ id }) => id));
    for (const [id, supervisor] of this.#supervisors) {
      if (!wanted.has(id) && !this.#retiring.has(id)) void this.#retire(id, supervisor);
    }
    for (const work of pipelines) {
      const supervisor = this.#supervisors.get(work.id);
      const holdsLock = (): boolean => this.#holds(pipelineLock(work.id));
      if (supervisor) supervisor.follow(work);
      else this.#supervisors.set(work.id, new PipelineSupervisor({ store, processPath, holdsLock }, work));
    }
  }

  async #retire(id: string, supervisor: PipelineSupervisor): Promise<void> {
    this.#retiring.add(id);
    for (let stored = false; !stored && !this.#stopping;) {
      stored = await supervisor.retire().then(
        () => true,
        () => sleep(1000, false),
      );
    }
    // A session that fails here has ended, and holds nothing.
    await this.#session?.unlock(pipelineLock(id)).catch(() => undefined);
    this.#supervisors.delete(id);
    this.#retiring.delete(id);
    this.#loop.wake();
  }

  async #followSources({ sourceIds }: Work): Promise<void> {
    for (const id of sourceIds) {
      if (!this.#samplers.has(id))
        this.#samplers.set(id, new Sampler(this.#options.store, id, () => this.#holds(sourceLock(id))));
    }
    for (const [id, sampler] of this.#samplers) {
      if (sourceIds.includes(id)) continue;
      this.#samplers.delete(id);
      void sampler.stop();
      closeLiveReadings(this.#options.store, id);
      await this.#session?.unlock(sourceLock(id));
    }
  }
}

/** Resolves once the runner has looked for work for the first time. */
export function startRunner(options: RunnerOptions): Promise<{ stop(): Promise<void> }> {
  return new Promise((resolve) => {
    const runner: Runner = new Runner(options, () => resolve(runner));
  });
}
