import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TargetShape } from '@/lib/engine/contract/changes';
import type { DestinationSnapshot, HashedTable } from '@/lib/engine/contract/comparing';
import { CopyNeeded, TryAgain } from '@/lib/engine/contract/errors';
import { DiagnosedError } from '@/lib/model/failure';
import type { DuckdbCascade } from './cascade';
import { findMisfit } from './column-types';
import { Database, FileHeld } from './database';
import type { Hold } from './holds';
import { layoutOf } from './layout';
import { claimOf } from './merge/catalog';
import { readDefinitions } from './merge/definition';
import { listRows, readSums } from './merge/hash-rows';
import { storedLayoutOf, type StoredLayout } from './merge/stored-layout';
import { copyIsGone } from './merge/table-errors';
import { keyOrder, textOnSource } from './row-text';
import { foldedKey } from './sql';
import type { Intake } from './staging/intake';
import type { Copy } from './staging/state';

/** For all tables together, so that a reader who stays does not cost this much for each. */
const PATIENCE_MS = 10_000;
const POLL_MS = 20;
const RETRY_FILE_MS = 100;

type Query<Result> = (database: Database, layout: StoredLayout) => Promise<Result>;

function notCompared(summary: string, detail?: string): DiagnosedError {
  return new DiagnosedError({ code: 'destination_not_compared', summary, detail });
}

/** Holds the cascade at the latest commit, and opens the file read-only for one query at a time. */
export class FileSnapshot implements DestinationSnapshot {
  private readonly hold: Hold;
  private readonly copies: Record<'current' | 'staging', Copy[]>;
  private waitedMs = 0;

  constructor(
    private readonly path: string,
    private readonly intake: Intake,
    private readonly cascade: DuckdbCascade,
    private readonly signal: AbortSignal,
    oids: number[],
  ) {
    const { currentByOid, stagingByOid } = intake.journal.state;
    const pick = (copies: Map<number, Copy>): Copy[] => oids.flatMap((oid) => copies.get(oid) ?? []);
    this.copies = { current: pick(currentByOid), staging: pick(stagingByOid) };
    this.hold = cascade.holds.take(Object.values(this.copies).flat());
  }

  async table(shape: TargetShape): Promise<HashedTable> {
    const copy = this.copies[shape.isStaging ? 'staging' : 'current'].find(({ oid }) => oid === shape.oid);
    if (!copy) throw copyIsGone(shape);
    await this.untilMerged(copy);
    this.assertStillThere(shape, copy);
    return {
      textOnSource,
      keyOrder,
      sums: (range, count) => this.read(shape, copy, (database, layout) => readSums(database, layout, range, count)),
      list: (range, buckets) =>
        this.read(shape, copy, (database, layout) => listRows(database, layout, range, buckets)),
    };
  }

  close(): void {
    this.cascade.holds.release(this.hold);
  }

  private async untilMerged(copy: Copy): Promise<void> {
    const { hold, cascade } = this;
    const { journal, failing } = this.intake;
    const isStaged = (): boolean =>
      journal.state.steps.some(({ copyId, sequence }) => copyId === copy.id && sequence <= hold.sequence);
    if (!isStaged()) return;
    hold.awaitedId = copy.id;
    cascade.holds.onAwaited?.();
    try {
      while (isStaged()) {
        // Steps that the table no longer needs get one more attempt, and are then merged or given up.
        if (failing.has(copy.id) && journal.state.needsItsSteps(copy))
          throw notCompared('Its staged changes cannot be merged.');
        await this.wait(POLL_MS, copy, cascade.obstacle);
      }
    } finally {
      hold.awaitedId = undefined;
    }
  }

  /** A reader may keep the file for as long as they like, and that must not use up a repair's attempts. */
  private async wait(ms: number, copy: Copy, obstacle: DiagnosedError | undefined): Promise<void> {
    if (obstacle && (this.waitedMs += ms) > PATIENCE_MS) {
      const { summary } = obstacle.diagnosis;
      const isRepairing = this.intake.journal.state.isUnfinished(copy);
      if (isRepairing && obstacle instanceof FileHeld)
        throw new TryAgain(`${summary} The repair waits until it is closed.`);
      throw notCompared(summary);
    }
    await sleep(ms, undefined, { signal: this.signal });
  }

  /** The cascade may have been the first to find the table damaged, which has to come to the same. */
  private assertStillThere(shape: TargetShape, copy: Copy): void {
    const { state } = this.intake.journal;
    if (!state.copyOf(shape) || !existsSync(this.path)) throw copyIsGone(shape);
    if (!state.copies.has(copy.id)) throw notCompared('It is being copied again.');
  }

  private async read<Result>(shape: TargetShape, copy: Copy, query: Query<Result>): Promise<Result> {
    for (;;) {
      this.signal.throwIfAborted();
      try {
        this.assertStillThere(shape, copy);
        return await Database.use(null, (database) =>
          database.withFile(this.path, 'read', 0, async () => {
            // A merge may have had the file in the meantime.
            this.assertStillThere(shape, copy);
            return queryTable(database, shape, copy, query);
          }),
        );
      } catch (error) {
        if (!(error instanceof FileHeld)) throw explain(error, shape);
        await this.wait(RETRY_FILE_MS, copy, error);
      }
    }
  }
}

async function queryTable<Result>(
  database: Database,
  shape: TargetShape,
  { id, layout: { schema, name } }: Copy,
  query: Query<Result>,
): Promise<Result> {
  const layout = { ...layoutOf(shape), schema, name };
  const definition = (await readDefinitions(database, [layout])).get(foldedKey(layout));
  if (!definition || claimOf(definition)?.copyId !== id) throw copyIsGone(shape);
  const stored = storedLayoutOf(layout, definition);
  if (!stored) throw new CopyNeeded('One of its columns is gone from the destination, or has another type there.');
  for (;;) {
    try {
      return await query(database, stored);
    } catch (error) {
      if (!(await database.makeRoomAfter(error))) throw error;
    }
  }
}

function explain(error: unknown, shape: TargetShape): Error {
  if (error instanceof DiagnosedError || error instanceof CopyNeeded) return error;
  const { message } = error as Error;
  const unfit = shape.columns[findMisfit(message)?.columnIndex ?? -1];
  const summary = unfit ? `A value in its column "${unfit.name}" does not fit DuckDB.` : 'DuckDB could not read it.';
  return notCompared(summary, message);
}
