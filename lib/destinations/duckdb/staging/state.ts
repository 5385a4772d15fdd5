// What is staged is the sum of the journal's entries. This file says what each entry does, and does no I/O.
import type { StreamRecord, TableRecord } from '@/lib/engine/contract/records';
import type { Layout } from '../layout';

/** Whole lines in a batch file. */
export interface Segment {
  file: string;
  offset: number;
  bytes: number;
  rows: number;
  /** No line is longer. */
  longestBytes: number;
  checksum: number;
}

export type Action =
  | { kind: 'create' }
  /** `unchanged` lists the columns that some of the rows leave as they are. */
  | { kind: 'rows'; segment: Segment; unchanged: number[]; onlyAdds: boolean }
  | { kind: 'moves'; segment: Segment }
  | { kind: 'delete'; condition: string }
  /** Two checks for a table whose key the source enforces only within each partition. */
  | { kind: 'keys_are_free'; segment: Segment }
  | { kind: 'keys_are_distinct' }
  | { kind: 'alter'; to: Layout; missingValues: (string | null)[] }
  /** The table that people read gets the loaded rows. `previous` is how the same source table was last staged. */
  | { kind: 'publish'; to: Layout; previous?: Layout };

export type Step = Action & { copyId: string };
export type StagedStep = Step & { sequence: number; stagedAt: string };

/** One load of a source table, and every change to it since. */
export interface Copy {
  id: string;
  oid: number;
  /** Only a `current` one is fed. What a `former` one has staged is merged if it can be, and else dropped. */
  phase: 'loading' | 'current' | 'former';
  /** The last entry that was merged for it, and how its table stood then. */
  merged: number;
  layout: Layout;
  /** How its table will stand once all is merged. */
  stagedLayout: Layout;
}

export type StoredStream = StreamRecord & { checkpoint: string };

export interface Entry {
  /** Comes first, and removes every record. */
  isReset?: boolean;
  stream?: StoredStream | null;
  checkpoint?: string;
  forgottenOids?: number[];
  records?: TableRecord[];
  begun?: Omit<Copy, 'phase' | 'merged'>;
  steps?: Step[];
  /** By copy, the last entry that is now in the database. */
  merged?: Record<string, number>;
  /** Copies whose tables are lost or unwanted, with all that they have staged. */
  dropped?: string[];
}

export interface StateSnapshot {
  sequence: number;
  stream: StoredStream | null;
  records: TableRecord[];
  copies: Copy[];
  steps: StagedStep[];
}

export function hasPosition(record: TableRecord | undefined): boolean {
  return record?.place.kind === 'main' || record?.place.kind === 'slot';
}

/** A step costs memory and a block on disk however small it is, so the limit has to bound their number too. */
const LEAST_STEP_BYTES = 2048;

export function stepBytes(step: Step): number {
  return Math.max('segment' in step ? step.segment.bytes : 0, LEAST_STEP_BYTES);
}

export class StagedState {
  sequence = 0;
  stream: StoredStream | null = null;
  /** Those not merged yet, in order. */
  steps: StagedStep[] = [];
  readonly records = new Map<number, TableRecord>();
  readonly copies = new Map<string, Copy>();
  readonly currentByOid = new Map<number, Copy>();
  readonly bytesByCopy = new Map<string, number>();
  /** Entries that have steps left. */
  batches = 0;
  /** Rises with each copy that is dropped, since a load's table may then be left to remove. */
  drops = 0;

  constructor(snapshot?: StateSnapshot) {
    if (!snapshot) return;
    this.sequence = snapshot.sequence;
    this.stream = snapshot.stream;
    for (const record of snapshot.records) this.records.set(record.shape.oid, record);
    for (const copy of snapshot.copies) {
      this.copies.set(copy.id, copy);
      if (copy.phase === 'current') this.currentByOid.set(copy.oid, copy);
    }
    for (const step of snapshot.steps) this.keep(step);
  }

  snapshot(): StateSnapshot {
    const { sequence, stream, steps, records, copies } = this;
    return {
      sequence,
      stream,
      steps,
      records: [...records.values()],
      copies: [...copies.values()],
    };
  }

  /** `at` is when the entry was written. Returns the batch files that nothing needs any more. */
  apply(entry: Entry, at: string): string[] {
    this.sequence++;
    if (entry.stream !== undefined) this.stream = entry.stream;
    if (entry.checkpoint !== undefined && this.stream) this.stream = { ...this.stream, checkpoint: entry.checkpoint };
    const { begun } = entry;
    if (begun) this.copies.set(begun.id, { ...begun, phase: 'loading', merged: 0 });
    const { steps = [] } = entry;
    // A copy may have been dropped while a writer was still at work on it.
    const wanted = filesOf(steps.filter(({ copyId }) => this.copies.has(copyId)));
    const unwanted = [...filesOf(steps)].filter((file) => !wanted.has(file));
    for (const step of steps) this.stage(step, at);
    this.storeRecords(entry);
    return entry.merged || entry.dropped ? unwanted.concat(this.settle(entry)) : unwanted;
  }

  private storeRecords({ isReset, forgottenOids = [], records = [] }: Entry): void {
    const removed = isReset ? [...this.records.keys()] : forgottenOids;
    for (const oid of removed) this.records.delete(oid);
    for (const record of records) this.records.set(record.shape.oid, record);
    for (const oid of [...removed, ...records.map(({ shape }) => shape.oid)]) {
      if (!hasPosition(this.records.get(oid))) this.retire(oid);
    }
  }

  private retire(oid: number): void {
    const copy = this.currentByOid.get(oid);
    if (copy) copy.phase = 'former';
    this.currentByOid.delete(oid);
  }

  private stage(step: Step, stagedAt: string): void {
    const copy = this.copies.get(step.copyId);
    if (!copy) return;
    if ('to' in step) copy.stagedLayout = step.to;
    if (step.kind === 'publish') {
      this.retire(copy.oid);
      copy.phase = 'current';
      this.currentByOid.set(copy.oid, copy);
    }
    this.keep({ ...step, sequence: this.sequence, stagedAt });
  }

  private keep(step: StagedStep): void {
    if (this.steps.at(-1)?.sequence !== step.sequence) this.batches++;
    this.steps.push(step);
    this.bytesByCopy.set(step.copyId, (this.bytesByCopy.get(step.copyId) ?? 0) + stepBytes(step));
  }

  private settle({ merged = {}, dropped = [] }: Entry): string[] {
    for (const id of dropped) {
      const copy = this.copies.get(id);
      if (copy?.phase === 'current') this.retire(copy.oid);
      if (this.copies.delete(id)) this.drops++;
    }
    const before = this.steps;
    this.steps = [];
    this.batches = 0;
    this.bytesByCopy.clear();
    for (const step of before) {
      const copy = this.copies.get(step.copyId);
      if (!copy) continue;
      if (step.sequence > (merged[copy.id] ?? 0)) {
        this.keep(step);
        continue;
      }
      copy.merged = step.sequence;
      if ('to' in step) copy.layout = step.to;
    }
    for (const { id, phase } of this.copies.values()) {
      if (phase === 'former' && !this.bytesByCopy.has(id)) this.copies.delete(id);
    }
    const needed = filesOf(this.steps);
    return [...filesOf(before)].filter((file) => !needed.has(file));
  }
}

export function filesOf(steps: Step[]): Set<string> {
  return new Set(steps.flatMap((step) => ('segment' in step ? [step.segment.file] : [])));
}
