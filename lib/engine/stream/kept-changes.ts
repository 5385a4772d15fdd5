import { keyFlags, type TableShape } from '@/lib/model/tables/table-shape';
import { fillUnchanged, type Tuple } from '@/lib/postgres/protocol/tuple';
import { tupleKey } from '@/lib/postgres/protocol/tuple-key';
import { timeText } from '../rules/deliver-rows';
import type { TableChanges } from './keyed-changes';

/**
 * For a table that keeps deleted rows. A delete does not undo the writes before it, as the row stays with its last
 * values. For the same reason, a truncate has to be the first of its run of changes.
 */
export class KeptChanges implements TableChanges {
  private readonly isKey: boolean[];
  /** By key, or by a running number where there is none. */
  private readonly deleted = new Map<unknown, { row: Tuple; atMs: number }>();
  private truncatedAtMs: number | undefined;

  constructor(
    shape: TableShape,
    /** It has to allow for an insert that finds its key taken. */
    private readonly writes: TableChanges,
  ) {
    this.isKey = keyFlags(shape);
  }

  insert(row: Tuple): void {
    this.writes.insert(row);
    this.revive(row);
  }

  update(old: Tuple | null, row: Tuple): void {
    this.writes.update(old, row);
    if (old) this.revive(fillUnchanged(row, [old]));
  }

  delete(row: Tuple, atMs: number): void {
    const hasKey = this.isKey.length > 0;
    if (!hasKey) this.writes.delete(row, atMs);
    this.deleted.set(hasKey ? tupleKey(row, this.isKey) : this.deleted.size, { row, atMs });
  }

  truncate(atMs: number): void {
    this.writes.truncate(atMs);
    this.truncatedAtMs = atMs;
  }

  finish(): ReturnType<TableChanges['finish']> {
    const truncatedAt = this.truncatedAtMs === undefined ? undefined : timeText(this.truncatedAtMs);
    return { ...this.writes.finish(), truncatedAt, deleted: [...this.deleted.values()] };
  }

  private revive(row: Tuple): void {
    if (this.isKey.length > 0 && this.deleted.size > 0) this.deleted.delete(tupleKey(row, this.isKey));
  }
}
