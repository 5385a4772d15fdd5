import { isDeepStrictEqual } from 'node:util';
import { refuseIfSampleInUse } from '@/lib/control/sample/manage-sample';
import { logger } from '@/lib/host/logger';
import { truncateMessage } from '@/lib/model/failure';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { SAMPLE_TROUBLES, type SampleTrouble } from '@/lib/model/sample/api';
import {
  findSampleIds,
  readSampleRow,
  reportSample,
  reportTrouble,
  wantSample,
  wantTrouble,
  type SampleRow,
} from '@/lib/store/sample/sample';
import type { Store } from '@/lib/store/store';
import { describeError } from '@/lib/store/store-error';
import { deleteSampleFiles, hasSampleFiles } from './files';
import { createRecords, deleteRecords, followPorts, recordedPorts } from './records';
import type { RunningSample, Scene } from './running-sample';
import { SampleServers } from './servers';
import { Traffic } from './traffic';
import { readFacts, TROUBLES } from './troubles';

const RETRY_AFTER_MS = 60_000;

/** Makes the sample what the store says it should be. Every step can be repeated, so a kill may come at any point. */
export class SampleSupervisor {
  private running: RunningSample | undefined;
  private controller = new AbortController();
  private work = Promise.resolve();
  private wakeQueued = false;
  private retryAtMs = 0;
  private consumersRetryAtMs = 0;

  constructor(
    private readonly store: Store,
    private readonly dataDir: string,
  ) {}

  /** Starts an existing sample's servers ahead of the runner, whose first attempt at the pipeline would else fail. */
  resume(): Promise<void> {
    return this.enqueue(async (signal) => {
      const row = await readSampleRow(this.store);
      if (row.wanted && row.state === 'ready' && hasSampleFiles(this.dataDir)) await this.bringUp(row, signal);
    });
  }

  wake(): void {
    if (this.wakeQueued) return;
    this.wakeQueued = true;
    void this.enqueue(async (signal) => {
      this.wakeQueued = false;
      if (!signal.aborted) await this.reconcile(signal);
    });
  }

  /** Stops the servers and keeps their files. A later `wake` starts them again. */
  stop(): Promise<void> {
    this.controller.abort();
    this.controller = new AbortController();
    return this.enqueue(() => this.takeDown());
  }

  private enqueue(step: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const { signal } = this.controller;
    this.work = this.work
      .then(() => step(signal))
      .catch((err: unknown) => {
        if (!signal.aborted) logger.warn({ reason: describeError(err) }, 'The sample could not be kept up');
      });
    return this.work;
  }

  private async reconcile(signal: AbortSignal): Promise<void> {
    const row = await readSampleRow(this.store);
    if (!row.wanted && row.state === 'absent') return;
    if (row.state === 'failed' && Date.now() < this.retryAtMs) return;
    try {
      if (await this.mustBeRemoved(row)) await this.remove(signal);
      else await this.provide(row, signal);
    } catch (error) {
      signal.throwIfAborted();
      this.retryAtMs = Date.now() + RETRY_AFTER_MS;
      await reportSample(this.store, { state: 'failed', progress: null, error: truncateMessage(describeError(error)) });
      throw error;
    }
  }

  private async mustBeRemoved({ wanted, state, pipelineId }: SampleRow): Promise<boolean> {
    if (!wanted || state === 'removing') return true;
    const recorded = await findSampleIds(this.store);
    if (pipelineId && !recorded.pipelineId) {
      // The operator has deleted its pipeline, and the servers would run on with nothing to show for it.
      await wantSample(this.store.db, false);
      return true;
    }
    // Its files were deleted, or are on another host. It stays wanted, and so is made anew.
    return recorded.sourceId !== null && !hasSampleFiles(this.dataDir);
  }

  private async remove(signal: AbortSignal): Promise<void> {
    // A pipeline may have been made since the request, and a sample whose files are gone is removed with no request.
    await refuseIfSampleInUse(this.store).catch((error: unknown) => {
      throw hasSampleFiles(this.dataDir) ? error : new Error(`Its files are gone. ${describeError(error)}`);
    });
    const report = { progress: 'Deleting its pipeline and servers', error: null, pipelineId: null, activeTroubles: [] };
    await reportSample(this.store, { state: 'removing', ...report, facts: null, budgetChange: null });
    await deleteRecords(this.store);
    await this.takeDown();
    await deleteSampleFiles(this.dataDir, signal);
    await reportSample(this.store, { state: 'absent', progress: null });
    if (!signal.aborted) this.wake();
  }

  private async provide(row: SampleRow, signal: AbortSignal): Promise<void> {
    const announce = async (progress: string): Promise<void> => {
      signal.throwIfAborted();
      if (!row.pipelineId) await reportSample(this.store, { state: 'creating', progress, error: null });
    };
    await announce('Starting two Postgres servers');
    const running = this.running ?? (await this.bringUp(row, signal, announce));
    await running.servers.start();
    await announce('Creating the pipeline');
    const pipelineId = row.pipelineId ?? (await createRecords(this.store, running.servers));
    if (row.state !== 'ready')
      await reportSample(this.store, { state: 'ready', progress: null, error: null, pipelineId });
    const scene = { ...running, store: this.store, pipelineId };
    await this.followTroubles(row, scene, signal);
    await this.tendConsumers(running, signal);
    // A server that does not answer now is started again at the next wake.
    const facts = await readFacts(scene).catch(() => null);
    if (!isDeepStrictEqual(facts, row.facts)) await reportSample(this.store, { facts });
  }

  /** The pipeline is of use without them, so their failure is not the sample's. */
  private async tendConsumers({ servers }: RunningSample, signal: AbortSignal): Promise<void> {
    if (Date.now() < this.consumersRetryAtMs) return;
    await servers.tendConsumers().catch((err: unknown) => {
      signal.throwIfAborted();
      this.consumersRetryAtMs = Date.now() + RETRY_AFTER_MS;
      logger.warn({ reason: describeError(err) }, "The sample's standby or idle slot has to wait");
    });
  }

  private async bringUp(
    { activeTroubles, pipelineId }: SampleRow,
    signal: AbortSignal,
    announce?: (progress: string) => Promise<void>,
  ): Promise<RunningSample> {
    const known = await recordedPorts(this.store);
    const servers = await SampleServers.claim(this.dataDir, known, signal);
    try {
      await servers.start();
      await announce?.('Filling the shop with products, customers and orders');
      await servers.fillShop();
      await servers.link.open();
      await followPorts(this.store, servers, known);
    } catch (error) {
      await servers.stop();
      throw error;
    }
    if (activeTroubles.includes('destination_outage')) servers.link.cut();
    const traffic = new Traffic(servers.shopConnection());
    if (pipelineId && activeTroubles.includes('wal_budget')) traffic.rushesSlot = mainSlotName(pipelineId);
    this.running = { servers, traffic };
    return this.running;
  }

  private async takeDown(): Promise<void> {
    const { running } = this;
    this.running = undefined;
    running?.traffic.stop();
    await running?.servers.stop();
  }

  private async followTroubles(row: SampleRow, scene: Scene, signal: AbortSignal): Promise<void> {
    const follow = async (name: SampleTrouble): Promise<void> => {
      const trouble = TROUBLES[name];
      const [wanted, active] = [row.wantedTroubles.includes(name), row.activeTroubles.includes(name)];
      if (wanted && active) {
        if (await trouble.isOver?.(scene)) await wantTrouble(this.store.db, name, false);
      } else if (wanted) {
        if (await trouble.cause(scene)) await reportTrouble(this.store, name, true);
      } else if (active) {
        await trouble.undo?.(scene);
        await reportTrouble(this.store, name, false);
      }
    };
    for (const name of SAMPLE_TROUBLES) {
      // It is tried again at the next wake, and the sample itself is none the worse.
      await follow(name).catch((err: unknown) => {
        signal.throwIfAborted();
        logger.warn({ trouble: name, reason: describeError(err) }, 'A sample control has to wait');
      });
    }
  }
}
