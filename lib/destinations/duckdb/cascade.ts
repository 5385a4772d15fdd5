import { statSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Assignment } from '@/lib/engine/contract/assignment';
import type { Backlog, Cascade, CascadeOutcome } from '@/lib/engine/contract/cascade';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import { failpoint } from '@/lib/engine/contract/failpoint';
import type { DiagnosedError } from '@/lib/model/failure';
import { Database, explainFileError, FileHeld } from './database';
import { Holds } from './holds';
import { readOccupants } from './merge/catalog';
import { Merge } from './merge/merge';
import { readPositions, savePositions } from './merge/positions';
import { reconcile } from './merge/reconcile';
import { CopyFailure } from './merge/table-errors';
import type { MergeContext } from './merge/tables';
import { onDisk, syncFolder } from './staging/folder';
import type { Intake } from './staging/intake';
import { stepBytes, type Copy, type StagedStep } from './staging/state';

/** A run stops at the first commit past this, so that readers get their turn while a backlog drains. */
const RUN_BYTES = 256 * 1024 * 1024;
const URGENT_BYTES = 64 * 1024 * 1024;
/** Long enough to outlast a quick query, or another pipeline's merge. */
const WAIT_FOR_FILE_MS = 1000;
const COMPARING = 'Verify data or a repair is comparing the tables as they were a moment ago.';
const REPAIR_REFUSED = 'A constraint that someone added in DuckDB refuses to have it repaired range by range.';

type Merged = Pick<CascadeOutcome, 'merged' | 'failed' | 'lost' | 'hasWritten'>;

function fingerprint(path: string): { inode: number | undefined; text: string } {
  const [file, log] = [path, `${path}.wal`].map((one) => statSync(one, { throwIfNoEntry: false }));
  return { inode: file?.ino, text: [file?.ino, file?.size, file?.ctimeMs, log?.size].join() };
}

export class DuckdbCascade implements Cascade {
  readonly holds: Holds;
  /** Why the latest run could not use the file. */
  obstacle: DiagnosedError | undefined;
  /** The file as the latest run left it. With nothing staged, it is opened only once that has changed. */
  private leftAs: string | undefined;
  private dropsSeen = 0;

  constructor(
    private readonly path: string,
    private readonly intake: Intake,
    private readonly assignment: Assignment,
  ) {
    this.holds = new Holds(intake.journal.state);
  }

  onUrgent(listener: () => void): void {
    this.holds.onAwaited = listener;
  }

  backlog(): Backlog {
    const { journal, limitBytes, isPaused, mergeableBytes, failing } = this.intake;
    const { bytesByCopy, batches, steps } = journal.state;
    const isLarge = mergeableBytes >= Math.min(URGENT_BYTES, limitBytes / 2);
    const isWanted = this.dueSteps(failing).some((step) => isLarge || this.holds.isAwaited(step));
    return {
      stagedBytes: [...bytesByCopy.values()].reduce((sum, bytes) => sum + bytes, 0),
      stagedBatches: batches,
      limitBytes,
      isIntakePaused: isPaused,
      isUrgent: isWanted && !this.obstacle,
      oldestStagedAt: steps[0]?.stagedAt ?? null,
      oldestMergeableAt: steps.find(({ copyId }) => !failing.has(copyId))?.stagedAt ?? null,
    };
  }

  async run(restingOids: Set<number>, mustWrite = false): Promise<CascadeOutcome> {
    const { state } = this.intake.journal;
    const began = state.sequence;
    const isResting = (copy: Copy): boolean => restingOids.has(state.tableOidOf(copy)) && state.needsItsSteps(copy);
    const resting = new Set([...state.copies.values()].filter(isResting).map(({ id }) => id));
    const hasWork = this.dueSteps(resting).length > 0;
    let result: Merged = { merged: [], failed: [], lost: [], hasWritten: false };
    let waiting = !hasWork && this.holds.isDelaying() ? COMPARING : null;
    try {
      const { drops } = state;
      if (hasWork || mustWrite || drops > this.dropsSeen || this.leftAs !== fingerprint(this.path).text) {
        result = await this.openAndMerge(resting, mustWrite);
      }
      this.dropsSeen = drops;
      this.obstacle = undefined;
    } catch (error) {
      this.obstacle = explainFileError(error);
      if (!(error instanceof FileHeld)) throw this.obstacle;
      if (hasWork) waiting = error.message;
    }
    return { ...result, waiting, leftovers: this.leftovers(began) };
  }

  private leftovers(through: number): Map<number, number> {
    const { state } = this.intake.journal;
    const { steps, copies } = state;
    const batches = new Map<number, Set<number>>();
    for (const { copyId, sequence } of steps) {
      const copy = copies.get(copyId);
      const oid = copy && state.tableOidOf(copy);
      if (oid !== undefined && sequence <= through)
        batches.set(oid, (batches.get(oid) ?? new Set<number>()).add(sequence));
    }
    return new Map([...batches].map(([oid, { size }]) => [oid, size]));
  }

  private dueSteps(resting: Pick<Set<string>, 'has'>): StagedStep[] {
    const due: StagedStep[] = [];
    let bytes = 0;
    for (const step of this.holds.freeSteps()) {
      if (bytes >= RUN_BYTES && step.sequence !== due.at(-1)?.sequence) break;
      if (resting.has(step.copyId)) continue;
      due.push(step);
      bytes += stepBytes(step);
    }
    return due;
  }

  private async openAndMerge(resting: Set<string>, mustWrite: boolean): Promise<Merged> {
    const { path, assignment } = this;
    const { journal } = this.intake;
    const scratch = join(journal.folder, 'merging');
    await onDisk(() => mkdir(scratch));
    let inode: number | undefined;
    const before = fingerprint(path).text;
    const wasTouched = this.leftAs !== before;
    this.leftAs = undefined;
    const result = await Database.use(scratch, (database) =>
      database.withFile(path, 'write', WAIT_FOR_FILE_MS, async () => {
        // A process that has been replaced stops here, before it can judge the file by an old journal.
        await onDisk(() => syncFolder(journal.folder));
        const now = fingerprint(path);
        inode = now.inode;
        const context = { database, journal, assignment, scratch };
        return this.merge(context, resting, { mustWrite, wasTouched: wasTouched || now.text !== before });
      }),
    ).finally(() => rm(scratch, { recursive: true, force: true }));
    const after = fingerprint(path);
    if (after.inode === inode) this.leftAs = after.text;
    return result;
  }

  private async merge(
    context: MergeContext,
    resting: Set<string>,
    { mustWrite, wasTouched }: Record<'mustWrite' | 'wasTouched', boolean>,
  ): Promise<Merged> {
    const { database, journal, assignment } = context;
    const occupants = await readOccupants(database);
    const positions = await readPositions(database, occupants, assignment.pipelineId);
    await reconcile(context, occupants, positions, wasTouched);

    const copies = new Map(journal.state.copies);
    const failures: CopyFailure[] = [];
    // DuckDB has no savepoints, so each failure costs a new attempt without that table.
    for (let steps = this.dueSteps(resting); ;) {
      const reached = new Map(steps.map(({ copyId, sequence }) => [copyId, sequence]));
      const merge = new Merge(context, new Map(occupants));
      const hasWritten = steps.length > 0 || mustWrite;
      try {
        if (hasWritten) {
          await database.transaction(async () => {
            await merge.run(steps, copies);
            const kept = [...new Map([...positions, ...reached])].filter(([id]) => copies.has(id));
            await savePositions(database, assignment.pipelineId, kept);
            failpoint('cascade-written');
          });
          failpoint('cascade-committed');
        }
      } catch (error) {
        if (!(error instanceof CopyFailure)) throw error;
        if (await database.makeRoomAfter(error)) continue;
        failures.push(error, ...this.failuresThatFollow(error, steps));
        steps = steps.filter((step) => failures.every(({ copyId }) => copyId !== step.copyId));
        continue;
      }
      for (const id of reached.keys()) this.intake.failing.delete(id);
      const { failed, lost, behind } = this.judge(failures);
      if (reached.size + failures.length > 0) {
        await journal.append({ merged: Object.fromEntries(reached), behind });
      }
      const lasting = [...reached.keys()]
        .flatMap((id) => copies.get(id) ?? [])
        .filter(({ phase }) => phase !== 'loading');
      return { merged: [...new Set(lasting.map((copy) => journal.state.tableOidOf(copy)))], failed, lost, hasWritten };
    }
  }

  /** A table and its history are merged together, so one waits for as long as the other is to be tried again. */
  private failuresThatFollow({ copyId, reason }: CopyFailure, steps: StagedStep[]): CopyFailure[] {
    const { state } = this.intake.journal;
    const failed = state.copies.get(copyId);
    if (!failed || reason instanceof CopyNeeded || !state.needsItsSteps(failed)) return [];
    return [...new Set(steps.flatMap((step) => state.copies.get(step.copyId) ?? []))]
      .filter(
        (copy) =>
          copy.oid !== failed.oid && state.tableOidOf(copy) === state.tableOidOf(failed) && state.needsItsSteps(copy),
      )
      .map(({ id }) => new CopyFailure(id, reason));
  }

  /** Only steps that a table needs are worth another attempt. A load that is still under way is told, and fails by itself. */
  private judge(failures: CopyFailure[]): Pick<Merged, 'failed' | 'lost'> & { behind: Record<string, number> } {
    const { journal, failing, loadFailures } = this.intake;
    const [failed, lost, behind]: [Merged['failed'], Merged['lost'], Record<string, number>] = [[], [], {}];
    for (const failure of failures) {
      const { copyId } = failure;
      const copy = journal.state.copies.get(copyId);
      const reason = this.isRefusedRepair(failure) ? new CopyNeeded(REPAIR_REFUSED) : failure.reason;
      const isNeeded = copy !== undefined && journal.state.needsItsSteps(copy);
      if (reason instanceof CopyNeeded || !isNeeded) {
        if (!(reason instanceof CopyNeeded) && copy?.phase === 'loading') loadFailures.set(copyId, reason);
        if (isNeeded) lost.push({ oid: journal.state.tableOidOf(copy), reason: reason.message });
        failing.delete(copyId);
        behind[copyId] = copy?.merged ?? 0;
      } else {
        failing.set(copyId, reason);
        failed.push({ oid: journal.state.tableOidOf(copy), error: reason });
      }
    }
    return { failed, lost, behind };
  }

  /**
   * A repair writes one range at a time, so a user's unique index may refuse a value that a row of a later range has yet
   * to give up. No retry would get past that, but a copy does, as it writes all rows at once.
   */
  private isRefusedRepair({ copyId, reason }: CopyFailure): boolean {
    if (reason instanceof CopyNeeded || reason.diagnosis.code !== 'destination_constraint') return false;
    const { state } = this.intake.journal;
    const copy = state.copies.get(copyId);
    return copy !== undefined && state.hasStagedRepair(copy);
  }
}
