import { keyFlags, type TableShape } from '@/lib/model/tables/table-shape';
import { buildTuple, fillUnchanged, hasUnchanged, readValues, type Tuple } from '@/lib/postgres/protocol/tuple';
import { tupleKey, type TupleKey } from '@/lib/postgres/protocol/tuple-key';
import type { ChangeEvent } from '../contract/events';
import type { HistoryOperation } from '../contract/keeping';

/** One row of a history, before it is numbered. */
export interface HistoryEntry extends Pick<ChangeEvent, 'commitLsn' | 'committedAtMs'> {
  operation: HistoryOperation;
  /** In the table's delivered shape. */
  row: Tuple | null;
  /** Where `row` has unchanged columns: it holds the key under which the destination has their values. */
  stored?: Tuple;
}

/**
 * A history has no place for an old key. So an update that changes the key, or whose table has none, is recorded as a
 * delete and an insert, which a replay can follow.
 */
export function historyEntries(shape: TableShape, events: ChangeEvent[]): HistoryEntry[] {
  const isKey = keyFlags(shape);
  const needsEarlierRows = isKey.length > 0 && events.some(({ row }) => row && hasUnchanged(row));
  const latest = new Map<TupleKey | undefined, { row: Tuple; stored: Tuple | undefined }>();
  const entries: HistoryEntry[] = [];
  for (const { operation, old, row: sent, commitLsn, committedAtMs } of events) {
    if (!sent) {
      entries.push({ operation, row: old, commitLsn, committedAtMs });
      continue;
    }
    let row = old ? fillUnchanged(sent, [old]) : sent;
    const isMove = old !== null && (isKey.length === 0 || tupleKey(old, isKey) !== tupleKey(row, isKey));
    let stored = operation === 'update' ? (old ?? row) : undefined;
    if (needsEarlierRows) {
      const earlier = stored && latest.get(tupleKey(stored, isKey));
      if (earlier) [row, stored] = [fillUnchanged(row, [earlier.row]), earlier.stored];
      latest.set(tupleKey(row, isKey), { row, stored });
    }
    if (!needsEarlierRows || !hasUnchanged(row)) stored = undefined;
    // A row that enters a row filter comes without its large values. A `copy` follows once the source has supplied them.
    else if (!stored) row = buildTuple(readValues(row).map((value) => value ?? null));
    if (isMove) entries.push({ operation: 'delete', row: old, commitLsn, committedAtMs });
    entries.push({ operation: isMove ? 'insert' : operation, row, stored, commitLsn, committedAtMs });
  }
  return entries;
}
