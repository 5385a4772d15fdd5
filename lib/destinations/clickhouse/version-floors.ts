// Of a row's versions the highest wins, and a version begins with the position of its commit. That is enough while
// positions rise. But a source that was restored or has failed over starts again from a lower one, and a user may insert
// any version by hand. A repair has to win over both. So it notes the highest version in each range that it compares,
// and from then on the table's commits use a position that is high enough to beat it, until the table is copied again.
import { CopyNeeded } from '@/lib/engine/contract/errors';
import type { Lsn } from '@/lib/model/lsn';
import type { RowNumbers } from './row-batch';
import type { Entry, StateTable } from './state-table';
import { entriesUnder } from './stored-state';

const FLOOR_KEY = 'floor/';
const HIGHEST_POSITION = (1n << 64n) - 1n;

const floorKey = (oid: number): string => FLOOR_KEY + oid.toString();

/** The lowest position that each table's new versions may carry, by the OID of the source's table. */
export class VersionFloors {
  private readonly byKey: Map<string, bigint>;

  constructor(
    private readonly state: Pick<StateTable, 'writeWithNext'>,
    private readonly numbers: RowNumbers,
    entries: Entry[],
  ) {
    this.byKey = new Map(entriesUnder(entries, FLOOR_KEY).map(({ key, value }) => [key, BigInt(value as string)]));
  }

  /** Makes later versions win over this one. That is stored no later than the progress of the repair that found it. */
  raiseAbove(oid: number, version: bigint): void {
    const isNumberAhead = BigInt.asUintN(64, version) >= this.numbers.next();
    const floor = (version >> 64n) + (isNumberAhead ? 1n : 0n);
    if (floor <= this.of(oid)) return;
    this.byKey.set(floorKey(oid), floor);
    this.state.writeWithNext({ key: floorKey(oid), value: floor.toString() });
  }

  assertCanWin(oid: number): void {
    if (this.of(oid) > HIGHEST_POSITION)
      throw new CopyNeeded('A row was inserted at the destination with a version that no later one can replace.');
  }

  /** The position for the versions of a commit at `position`. */
  lift(oid: number, position: Lsn): Lsn {
    const floor = this.of(oid) < HIGHEST_POSITION ? this.of(oid) : HIGHEST_POSITION;
    return floor > position ? floor : position;
  }

  /** For a table that starts afresh. Returns what to store. */
  clear(oid: number): Entry[] {
    return this.byKey.delete(floorKey(oid)) ? [{ key: floorKey(oid), value: undefined }] : [];
  }

  private of(oid: number): bigint {
    return this.byKey.get(floorKey(oid)) ?? 0n;
  }
}
