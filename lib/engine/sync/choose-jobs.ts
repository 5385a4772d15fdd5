import { tableKey } from '@/lib/model/tables/table-name';
import { namesOf, type SyncedTable } from '../tables/synced-table';

/** Tables below this size share a slot, since making one and handing over would take longer than their copies. */
const SMALL_TABLE_BYTES = 4 * 1024 * 1024;
const MOST_TABLES_PER_SLOT = 250;

const sizeOf = ({ size }: SyncedTable): number => size?.bytes ?? 0;

/** The tables that a worker could take up, now or when their retry is due. */
export function waitingTables(tables: SyncedTable[]): SyncedTable[] {
  // Until the old bearer of a name has been renamed or retired, a copy would land in its destination table.
  const namesInUse = new Set(
    tables
      .flatMap(({ record, hasPosition, job }) => [
        ...(record && hasPosition ? [record.shape] : []),
        ...(job ? namesOf(job) : []),
      ])
      .map(tableKey),
  );
  // And a table that was made again has to inherit first, or it would pass for a newcomer.
  // One that was renamed and awaits a copy has to take its destination table along before a newcomer gets the name.
  const bequeathed = new Set(
    tables.flatMap(({ record, lastRecord, isPublished }) => {
      const held = isPublished ? lastRecord : record;
      return held ? [tableKey(held.shape)] : [];
    }),
  );
  return tables.filter((table) => {
    const { place } = table;
    if (!table.isPublished || !table.size || table.isPaused || table.job || table.blockedBy || table.staleness)
      return false;
    if (place?.kind === 'main' || place?.kind === 'halted' || table.awaitsCascade) return false;
    if (!table.lastRecord && bequeathed.has(tableKey(table.shape))) return false;
    return place?.kind === 'slot' || !namesInUse.has(tableKey(table.shape));
  });
}

/** Groups due tables into jobs, in the order to run them: first those that hold WAL, then copies from the smallest up. */
export function chooseJobs(due: SyncedTable[], busySlots: Set<string>, workers: number): SyncedTable[][] {
  const bySlot = new Map<string, SyncedTable[]>();
  for (const table of due) {
    const { slot } = table;
    if (slot !== undefined && !busySlots.has(slot)) bySlot.set(slot, [...(bySlot.get(slot) ?? []), table]);
  }
  const toCopy = due.filter(({ slot }) => slot === undefined).sort((a, b) => sizeOf(a) - sizeOf(b));
  const small = toCopy.filter((table) => sizeOf(table) < SMALL_TABLE_BYTES);
  const groupSize = Math.min(Math.ceil(small.length / workers), MOST_TABLES_PER_SLOT);
  const jobs = [...bySlot.values()];
  for (let start = 0; start < small.length; start += groupSize) jobs.push(small.slice(start, start + groupSize));
  return [...jobs, ...toCopy.slice(small.length).map((table) => [table])];
}
