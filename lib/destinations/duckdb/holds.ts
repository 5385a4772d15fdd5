// A snapshot of the file is a hold on the cascade, which then merges nothing that was committed later. An open DuckDB
// transaction would do the same, but would lock every reader out for as long as the comparison takes.
import type { Copy, StagedState, StagedStep } from './staging/state';

/** A repair takes a brief hold for each range, and those are not worth telling the operator about. */
const BRIEF_MS = 3000;

export interface Hold {
  /** The last entry that it sees. */
  readonly sequence: number;
  readonly sinceMs: number;
  /** The copies that it may read. */
  readonly copyIds: ReadonlySet<string>;
  /** The copy that it cannot read until the cascade has run. */
  awaitedId?: string;
}

export class Holds {
  onAwaited: (() => void) | undefined;
  private readonly open = new Set<Hold>();

  constructor(private readonly state: StagedState) {}

  take(copies: Copy[]): Hold {
    const copyIds = new Set(copies.map(({ id }) => id));
    const hold = { sequence: this.state.sequence, sinceMs: performance.now(), copyIds };
    this.open.add(hold);
    return hold;
  }

  release(hold: Hold): void {
    this.open.delete(hold);
    if ([...this.open].some(({ awaitedId }) => awaitedId !== undefined)) this.onAwaited?.();
  }

  /** The staged steps that may be merged now, in order. */
  *freeSteps(): Generator<StagedStep> {
    const holds = [...this.open];
    const heldIds = new Set<string>();
    for (const step of this.state.steps) {
      if (heldIds.has(step.copyId) || holds.some((hold) => this.holdsBack(hold, step))) heldIds.add(step.copyId);
      else yield step;
    }
  }

  isAwaited({ copyId, sequence }: StagedStep): boolean {
    return [...this.open].some((hold) => hold.awaitedId === copyId && sequence <= hold.sequence);
  }

  /** Whether a hold has lasted for a while, and keeps something from being merged. */
  isDelaying(): boolean {
    const lasting = [...this.open].filter(({ sinceMs }) => performance.now() - sinceMs >= BRIEF_MS);
    return lasting.some((hold) => this.state.steps.some((step) => this.holdsBack(hold, step)));
  }

  /**
   * The rows of a copy or a repair pass a hold that does not read them, so that comparing one table does not stall the
   * loading of others. A step that names a table keeps its turn, as one table may take a name from another.
   */
  private holdsBack({ sequence, copyIds }: Hold, step: StagedStep): boolean {
    if (step.sequence <= sequence) return false;
    const copy = this.state.copies.get(step.copyId);
    return !copy || copyIds.has(copy.id) || 'to' in step || !this.state.isUnfinished(copy);
  }
}
