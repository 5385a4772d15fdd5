import { setTimeout as sleep } from 'node:timers/promises';
import { deliveredShape } from '@/lib/model/rules/delivered-shape';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import { DestinationDown } from '../contract/errors';
import type { IndexedTable, IndexPlan, Upkeep } from '../contract/upkeep';
import type { Session } from '../session-context';
import type { SyncedTable } from '../tables/synced-table';
import { SourceIndexes } from './source-indexes';

const EVERY_MS = 1000;
/** Copies and a backlog go first, since they compete for the same disks. Some last for days, so there is a limit. */
const YIELD_FOR_MS = 30_000;
const RETRY_AFTER_MS = 10_000;
const TELL_AFTER = 3;
const TABLES_AT_ONCE = 250;

/** What a table was like when it was last tended. */
interface Seen extends Pick<IndexedTable, 'indexes'> {
  shape: TableShape;
  dueAtMs: number;
}

const loadsOf = ({ figures }: SyncedTable): unknown[] => [figures.lastCopy, figures.lastRepair];

/** The loads that each table had when it was last analysed. Like the tables themselves, this outlives a session. */
const analysedLoads = new WeakMap<SyncedTable, unknown[]>();

function wasLoaded(table: SyncedTable): boolean {
  const analysed = analysedLoads.get(table) ?? [null, null];
  return loadsOf(table).some((load, at) => load !== analysed[at]);
}

/** For tables that cannot wait for the background. What fails here is done there later. */
export async function analyseNow(upkeep: Upkeep, tables: SyncedTable[]): Promise<void> {
  const loaded = tables.flatMap((table) =>
    table.record ? { shape: deliveredShape(table.record.shape), wasLoaded: wasLoaded(table) } : [],
  );
  const unfinished = await upkeep.tend(loaded).catch(() => tables.map(({ oid }) => oid));
  for (const table of tables) if (!unfinished.includes(table.oid)) analysedLoads.set(table, loadsOf(table));
}

/** Gives a destination's `Upkeep` the tables that have changed. A build runs beside the rest, one index at a time. */
export class UpkeepRunner {
  private readonly seen = new WeakMap<SyncedTable, Seen>();
  private readonly unbuilt = new Set<SyncedTable>();
  private readonly sourceIndexes: SourceIndexes | undefined;
  private building: Promise<void> | undefined;
  private readonly failureCounts = new Map<string, number>();

  constructor(
    private readonly session: Session,
    private readonly upkeep: Upkeep,
    /** Whether the main stream has yet to apply what was waiting when the session began. */
    private readonly hasBacklog: () => boolean,
  ) {
    const { settings, purpose } = session.assignment;
    this.sourceIndexes = settings.carryIndexes && purpose !== 'move' ? new SourceIndexes(session) : undefined;
  }

  /** Ends only with the session. No failure here is a failure of replication. */
  async run(): Promise<void> {
    const { signal, tables } = this.session;
    let [calmAtMs, wasBusy, waitMs] = [Date.now(), true, EVERY_MS];
    for (;;) {
      await sleep(waitMs, undefined, { signal });
      const isBusy = this.hasBacklog() || tables.all.some(({ job }) => job);
      // One calm round is let pass, so that the report of a table going Live is not kept waiting either.
      const yields = (isBusy || wasBusy) && Date.now() - calmAtMs < YIELD_FOR_MS;
      wasBusy = isBusy;
      if (!isBusy) calmAtMs = Date.now();
      if (yields) continue;
      waitMs = (await this.attempt(() => this.tendChanged())) ? EVERY_MS : RETRY_AFTER_MS;
      if (this.unbuilt.size > 0) this.building ??= this.build().finally(() => (this.building = undefined));
      if (!this.building) this.upkeep.rest();
    }
  }

  private async attempt(work: () => Promise<void>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      const { summary, hint } = diagnose(error, 'source').details;
      // The streams report a server that is down, and a single failure is mostly a race with someone's DDL.
      if (!this.session.signal.aborted && !(error instanceof DestinationDown) && this.isLasting(summary)) {
        const text = `Work on statistics and indexes failed, and will be tried again. ${summary}`;
        this.session.log.note({ level: 'warning', code: 'upkeep_failed', text, hint });
      }
      return false;
    }
  }

  /** True once for each cause. */
  private isLasting(summary: string): boolean {
    const count = (this.failureCounts.get(summary) ?? 0) + 1;
    this.failureCounts.set(summary, count);
    return count === TELL_AFTER;
  }

  /** Undefined while the table has no rows to work on, or something else is at work on them. */
  private describe(table: SyncedTable): IndexedTable | undefined {
    const { record, isPublished, hasPosition, job, isMarkedStale, incidents } = table;
    if (!record || record.load || !isPublished || !hasPosition || job || isMarkedStale || incidents.latest)
      return undefined;
    const indexes = this.sourceIndexes?.of(table.oid);
    if (this.sourceIndexes && !indexes) return undefined;
    return { shape: deliveredShape(record.shape), latest: deliveredShape(table.shape), indexes };
  }

  private async tendChanged(): Promise<void> {
    await this.sourceIndexes?.read();
    const disturbed = new Set(this.upkeep.takeDisturbed());
    const changed = this.session.tables.all.filter((table) => {
      if (disturbed.has(table.oid)) this.seen.delete(table);
      const [now, seen] = [this.describe(table), this.seen.get(table)];
      const isSame = seen?.shape === now?.shape && seen?.indexes === now?.indexes;
      return now && (!seen || !isSame || seen.dueAtMs <= Date.now() || wasLoaded(table));
    });
    while (changed.length > 0) await this.tend(changed.splice(0, TABLES_AT_ONCE));
  }

  private async tend(tables: SyncedTable[]): Promise<void> {
    const ready = tables.flatMap((table) => {
      const now = this.describe(table);
      return now ? [{ ...now, table, wasLoaded: wasLoaded(table), loads: loadsOf(table) }] : [];
    });
    const unfinished = new Set(await this.upkeep.tend(ready));
    const plans = await this.upkeep.planIndexes(ready);
    for (const [at, { table, shape, indexes, loads }] of ready.entries()) {
      const dueAtMs = unfinished.has(table.oid) ? Date.now() + RETRY_AFTER_MS : Infinity;
      analysedLoads.set(table, loads);
      this.seen.set(table, { shape, indexes, dueAtMs });
      this.follow(table, plans[at]);
    }
  }

  private follow(table: SyncedTable, plan: IndexPlan | undefined): void {
    if (!plan) return;
    const seen = this.seen.get(table);
    if (seen) seen.dueAtMs = Math.min(seen.dueAtMs, plan.dueAtMs ?? Infinity);
    if (plan.takeStep) this.unbuilt.add(table);
    for (const { name, reason } of plan.indexes ?? []) {
      if (!reason || table.figures.indexes?.some((one) => one.name === name && one.reason === reason)) continue;
      const text = `The index "${name}" is left out of the destination. ${reason}`;
      this.session.log.note({ level: 'warning', code: 'index_left_out', text, table: table.shape });
    }
    table.figures.indexes = plan.indexes ?? table.figures.indexes;
  }

  /** A table that has more to do goes to the back of the queue. Each step is planned afresh, as its turn may be long in coming. */
  private async build(): Promise<void> {
    for (const table of this.unbuilt) {
      this.unbuilt.delete(table);
      const now = this.describe(table);
      const step = async (planned: IndexedTable): Promise<void> => {
        const [plan] = await this.upkeep.planIndexes([planned]);
        if (this.describe(table)?.shape !== planned.shape) return void this.seen.delete(table);
        this.follow(table, plan);
        await plan?.takeStep?.();
      };
      const isDone = now && (await this.attempt(() => step(now)));
      if (isDone) continue;
      this.unbuilt.delete(table);
      const seen = this.seen.get(table);
      if (seen) seen.dueAtMs = now ? Date.now() + RETRY_AFTER_MS : 0;
    }
  }
}
