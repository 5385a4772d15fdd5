import { isKeyPerPartition, keyFlags, type TableShape } from '@/lib/model/tables/table-shape';
import { fillUnchanged, hasUnchanged, type Tuple } from '@/lib/postgres/protocol/tuple';
import { tupleKey, type TupleKey } from '@/lib/postgres/protocol/tuple-key';
import type { NetChanges } from '../contract/changes';
import { keyWasShared, SchemaChanged } from '../contract/errors';
import type { StreamedChanges } from '../rules/deliver-rows';

/** Collapses a run of one table's changes into their net effect. */
export interface TableChanges {
  insert(row: Tuple): void;
  update(old: Tuple | null, row: Tuple): void;
  delete(old: Tuple, committedAtMs: number): void;
  truncate(committedAtMs: number): void;
  /** `incomplete` are new rows with values that were never sent, as for one that entered a row filter. `movedPartial` are the rows with unchanged values whose key changed, even if it then changed back. */
  finish(): Omit<StreamedChanges, 'mayLackRows'> & { incomplete: Tuple[]; movedPartial?: Tuple[] };
}

interface Entry {
  row: Tuple;
  /** The versions that hold the values which `row` leaves unchanged. Filling them in each time would copy each time. */
  earlier?: Tuple[];
  /** The row's key in the destination; undefined for one that is new in this run. */
  storedKey: TupleKey | undefined;
  /** A tuple that holds that key. */
  stored: Tuple;
  hasMoved?: boolean;
}

export class KeyedChanges implements TableChanges {
  private readonly isKey: boolean[];
  private truncated = false;
  /** Inserts go here until another kind of change needs to find them, so a bulk load builds no keys. */
  private appended: Tuple[] | undefined;
  private readonly current = new Map<TupleKey, Entry>();
  private readonly deleted = new Map<TupleKey, Tuple>();
  private readonly vacated = new Map<TupleKey, Tuple>();
  /** Where a key may be shared: each one met, with the row that took it, or null if it was first met as a stored row's. */
  private firstUses: Map<TupleKey, Tuple | null> | undefined;

  constructor(
    private readonly shape: TableShape,
    /** Whether stored rows may have been completed from the source, and so by their keys at a later time. */
    private readonly distrustsMoves = false,
    private readonly wantsEveryMove = false,
  ) {
    this.isKey = keyFlags(shape);
    this.firstUses = isKeyPerPartition(shape) ? new Map() : undefined;
    this.appended = shape.insertsMayCollide || this.firstUses ? undefined : [];
  }

  insert(row: Tuple): void {
    if (this.appended) this.appended.push(row);
    else this.place(this.keyOf(row), { row, storedKey: undefined, stored: row });
  }

  update(old: Tuple | null, sent: Tuple): void {
    this.indexAppended();
    const row = old ? fillUnchanged(sent, [old]) : sent;
    const key = this.keyOf(row);
    const oldKey = old ? this.keyOf(old) : key;
    let entry = this.current.get(oldKey);
    if (entry) {
      if (hasUnchanged(row)) (entry.earlier ??= []).push(entry.row);
      else entry.earlier = undefined;
      entry.row = row;
      if (oldKey === key) return;
      this.vacate(oldKey, old ?? row);
    } else {
      this.noteUse(oldKey, null);
      entry = { row, storedKey: oldKey, stored: old ?? row };
    }
    if (oldKey !== key) entry.hasMoved = true;
    this.place(key, entry);
  }

  delete(old: Tuple): void {
    this.indexAppended();
    const key = this.keyOf(old);
    const entry = this.current.get(key);
    if (entry) {
      this.vacate(key, old);
      this.discard(entry);
    } else {
      this.noteUse(key, null);
      this.deleted.set(key, old);
    }
  }

  truncate(): void {
    this.truncated = true;
    this.appended &&= [];
    this.firstUses = undefined;
    this.current.clear();
    this.deleted.clear();
    this.vacated.clear();
  }

  finish(): ReturnType<TableChanges['finish']> {
    const { truncated, deleted } = this;
    const [moves, updates, inserts, incomplete]: [NetChanges['moves'], Tuple[], Tuple[], Tuple[]] = [[], [], [], []];
    for (const row of this.appended ?? []) (hasUnchanged(row) ? incomplete : inserts).push(row);
    const movedPartial: Tuple[] = [];
    const arrivals: [TupleKey, Tuple][] = [];
    for (const [key, entry] of this.current) {
      const { earlier, storedKey, stored } = entry;
      const row = earlier ? fillUnchanged(entry.row, earlier) : entry.row;
      if (entry.hasMoved && hasUnchanged(row)) movedPartial.push(row);
      if (storedKey === key) {
        updates.push(row);
      } else if (storedKey !== undefined && (hasUnchanged(row) ? !this.distrustsMoves : this.wantsEveryMove)) {
        moves.push({ old: stored, row });
        this.vacated.delete(storedKey);
      } else if (!hasUnchanged(row)) {
        this.discard(entry);
        arrivals.push([key, row]);
      } else {
        this.discard(entry);
        // Should it be left out, a later update must not find a former row under its key.
        if (this.shape.insertsMayCollide) deleted.set(key, row);
        incomplete.push(row);
      }
    }
    for (const [key, holder] of this.vacated) deleted.set(key, holder);
    // A delete and an insert of one key are cheaper as an update.
    for (const [key, row] of arrivals) (deleted.size > 0 && deleted.delete(key) ? updates : inserts).push(row);
    const rowsWithNewKeys = [...(this.firstUses?.values() ?? [])].filter((row) => row !== null);
    return {
      rowsWithNewKeys,
      truncated,
      deletes: [...deleted.values()],
      moves,
      updates,
      inserts,
      incomplete,
      movedPartial,
    };
  }

  private keyOf(tuple: Tuple): TupleKey {
    const key = tupleKey(tuple, this.isKey);
    if (key === undefined) throw new SchemaChanged('A change to it arrived without its key.');
    return key;
  }

  private noteUse(key: TupleKey, taker: Tuple | null): void {
    if (this.firstUses && !this.firstUses.has(key)) this.firstUses.set(key, taker);
  }

  private place(key: TupleKey, entry: Entry): void {
    this.noteUse(key, entry.row);
    const displaced = this.current.get(key);
    if (displaced) {
      if (!this.shape.insertsMayCollide) throw keyWasShared();
      this.discard(displaced);
    }
    this.current.set(key, entry);
  }

  private vacate(key: TupleKey, holder: Tuple): void {
    this.current.delete(key);
    // The row that came and went may have been written over one that the destination still holds.
    if (this.shape.insertsMayCollide) this.vacated.set(key, holder);
  }

  private discard({ storedKey, stored }: Entry): void {
    if (storedKey !== undefined) this.deleted.set(storedKey, stored);
  }

  private indexAppended(): void {
    const rows = this.appended;
    if (!rows) return;
    this.appended = undefined;
    for (const row of rows) this.insert(row);
  }
}
