import { budgetOf } from '@/lib/control/wal-budget/budget-of';
import { dropPastBudget, settleDrops, slotsPastBudget } from '@/lib/control/wal-budget/drop-slot';
import { lookAtSlot, placedSlots, retainedBy } from '@/lib/control/wal-budget/look-at-slot';
import { measureAuto } from '@/lib/control/wal-budget/measure-auto';
import { logger } from '@/lib/host/logger';
import type { SourceReading } from '@/lib/model/monitoring/slot-metrics';
import type { WalTrail } from '@/lib/model/monitoring/wal-trail';
import { decideDrop, extendWatch, type Watch } from '@/lib/model/wal-budget/drop-decision';
import { settleAuto, sourceLimitOf } from '@/lib/model/wal-budget/figure';
import { selectPipelines, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { recordAutoBudget } from '@/lib/store/wal-budget/records';
import { selectDetachedTables } from '@/lib/store/wal-budget/tables';

const MEASURE_EVERY_MS = 600_000;
/** After a failure, and while a slot has used half of its budget, when someone may be acting on the figure. */
const MEASURE_SOON_MS = 60_000;

interface Sample {
  source: SourceRow;
  reading: SourceReading;
  trail: WalTrail;
}

/** What Auto rests on, apart from the source itself. A change to any of it calls for a new measurement. */
function premisesOf({ publication, settings, observed, generation }: PipelineRecord): string {
  const tableCount = observed.tableTallies.reduce((total, { count }) => total + count, 0);
  return JSON.stringify([publication, settings.initialSync, settings.maxWalBytes, generation, tableCount]);
}

function isUnderAuto({ settings }: PipelineRecord, reading: SourceReading): boolean {
  return settings.maxWalBytes === 'auto' && sourceLimitOf(reading) === 'unlimited';
}

function mostRetained(pipeline: PipelineRecord, reading: SourceReading): number {
  return Math.max(0, ...placedSlots(pipeline, reading).map(retainedBy));
}

/**
 * Holds the slots of one source's pipelines to their WAL budgets. It acts only when the sampler shows it a reading, so a
 * source that is sampled seldom is left to sleep in between.
 */
export class WalGuard {
  readonly #store: Store;
  readonly #holdsLock: () => boolean;
  /** By slot name. A runner that takes over begins its own, which gives every slot the time to show progress. */
  #watches = new Map<string, Watch>();
  /** By pipeline ID. */
  #measured = new Map<string, { premises: string; atMs: number; hasFailed: boolean }>();
  #measuring: Promise<void> | undefined;
  #isStopped = false;

  constructor(store: Store, holdsLock: () => boolean) {
    this.#store = store;
    this.#holdsLock = holdsLock;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#measuring;
  }

  /** Returns whether it needs the next sample soon, because a slot is about to be dropped or just was. */
  async look(source: SourceRow, reading: SourceReading, trail: WalTrail): Promise<boolean> {
    const sample = { source, reading, trail };
    const pipelines = (await selectPipelines(this.#store.db, source.id)).filter(({ finishedAt }) => !finishedAt);
    const watches = new Map<string, Watch>();
    const due: [PipelineRecord, string][] = [];
    for (const pipeline of pipelines) {
      await settleDrops(this.#store, pipeline, reading);
      if (pipeline.observed.autoBudget && !isUnderAuto(pipeline, reading)) await this.#forgetAuto(pipeline.id);
      const slots = slotsPastBudget(pipeline, reading);
      const tables = slots.length > 0 ? await selectDetachedTables(this.#store.db, pipeline.id) : [];
      for (const slot of slots) {
        const watch = extendWatch(this.#watches.get(slot.name), lookAtSlot(slot, reading, pipeline, tables));
        watches.set(slot.name, watch);
        if (decideDrop(watch) === 'drop') due.push([pipeline, slot.name]);
      }
    }
    this.#watches = watches;
    for (const [pipeline, name] of due) {
      // It is tried again at the next sample, and one slot's trouble must not shield the others.
      await this.#drop(sample, pipeline, name).catch((err: unknown) => {
        logger.warn({ err }, `The slot ${name} is past its WAL budget, but could not be dropped.`);
      });
    }
    const outdated = pipelines.filter((pipeline) => this.#needsMeasuring(pipeline, reading));
    // It can take many seconds, for which the sampler does not wait.
    if (outdated.length > 0 && !this.#isStopped) {
      this.#measuring ??= this.#measure(sample, outdated)
        .catch((err: unknown) => logger.warn({ err }, `The WAL budgets of source ${source.id} cannot be worked out.`))
        .finally(() => (this.#measuring = undefined));
    }
    const isAboutToWatch = outdated.some(
      (pipeline) => !pipeline.observed.autoBudget && !this.#measured.get(pipeline.id)?.hasFailed,
    );
    return isAboutToWatch || [...watches.values()].some((watch) => decideDrop(watch) !== 'keep');
  }

  /** A slot may grow far past the figure while another limit holds, so Auto has to begin afresh when that one goes. */
  async #forgetAuto(pipelineId: string): Promise<void> {
    await recordAutoBudget(this.#store.db, pipelineId, null);
    this.#measured.delete(pipelineId);
  }

  #needsMeasuring(pipeline: PipelineRecord, reading: SourceReading): boolean {
    if (!isUnderAuto(pipeline, reading)) return false;
    const last = this.#measured.get(pipeline.id);
    if (last?.premises !== premisesOf(pipeline)) return true;
    const isNear = 2 * mostRetained(pipeline, reading) > (budgetOf(pipeline, reading).bytes ?? 0);
    return reading.atMs - last.atMs >= (isNear || last.hasFailed ? MEASURE_SOON_MS : MEASURE_EVERY_MS);
  }

  async #measure({ source, reading, trail }: Sample, pipelines: PipelineRecord[]): Promise<void> {
    const note = (pipeline: PipelineRecord, hasFailed: boolean): void =>
      void this.#measured.set(pipeline.id, { premises: premisesOf(pipeline), atMs: reading.atMs, hasFailed });
    const budgets = await measureAuto(this.#store, source, pipelines, trail).catch((error: unknown) => {
      for (const pipeline of pipelines) note(pipeline, true);
      throw error;
    });
    for (const pipeline of pipelines) {
      const measured = budgets.get(pipeline.id);
      if (!measured) continue;
      const settled = settleAuto(pipeline.observed.autoBudget, measured, mostRetained(pipeline, reading));
      await recordAutoBudget(this.#store.db, pipeline.id, settled);
      note(pipeline, false);
    }
  }

  async #drop(sample: Sample, pipeline: PipelineRecord, name: string): Promise<void> {
    // The database may have grown since Auto was measured, and the publication may have changed.
    if (pipeline.settings.maxWalBytes === 'auto') {
      await this.#measuring;
      await this.#measure(sample, [pipeline]);
    }
    const target = { pipelineId: pipeline.id, name };
    await dropPastBudget(this.#store, sample.source, target, (slot, reading, latest, tables) => {
      const mayAct = !this.#isStopped && this.#holdsLock() && premisesOf(latest) === premisesOf(pipeline);
      // By the sample's clock, so that this look follows the watch's last one directly.
      const look = lookAtSlot(slot, { ...reading, atMs: sample.reading.atMs }, latest, tables);
      return (
        mayAct &&
        reading.serverKey === sample.reading.serverKey &&
        decideDrop(extendWatch(this.#watches.get(name), look)) === 'drop'
      );
    });
  }
}
