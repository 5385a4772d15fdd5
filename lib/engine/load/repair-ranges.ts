// Makes a table's rows equal to the source's, one range of keys at a time, by sending only what differs.
//
//   1. Each side sorts the range's rows into buckets by a hash of their key, and adds up each bucket's row hashes.
//   2. For the buckets whose sums differ, the destination lists its rows' hashes and the source sends its rows.
//   3. A source row whose hash is not on that list is written, and a listed row that the source lacks is removed.
//
// Afterwards every row is as the source had it at some moment since the slot was made, just as in a copy by pieces, so
// the same replay finishes the job.
import { isDeepStrictEqual } from 'node:util';
import type { KeyRange, RangeTerm } from '@/lib/model/tables/key-range';
import type { Differences } from '@/lib/model/tables/load';
import { isKeyPerPartition, type TableShape } from '@/lib/model/tables/table-shape';
import { buildTuple, type Tuple } from '@/lib/postgres/protocol/tuple';
import type { Buckets, HashedRow, RowHashes } from '@/lib/postgres/replication/row-hashes';
import type { HashedTable } from '../contract/comparing';
import { CopyNeeded, keyWasShared } from '../contract/errors';
import { failpoint } from '../contract/failpoint';
import { planChange } from '../schema/plan-change';
import { compareRange, StoredRows, type RangeComparison } from './compare-range';
import type { Load } from './load';
import { pacingOf } from './pacing';
import { RangeSizer, rangeTerms, SourceRanges } from './source-ranges';
import { TableChanged, type TableReader } from './table-reader';

/** What one bucket's sum costs to send. */
const SUM_BYTES = 11;
/** Until the first range has shown otherwise. */
const ASSUMED_SHARE_WRONG = 0.001;
/** These bound the memory that one range takes. */
const MOST_BUCKETS = 500_000;
const MOST_ROWS_LISTED = 200_000;
const WRITE_BYTES = 4 * 1024 * 1024;
/** Each list means another scan of the range, so a table that is one range is copied rather than scanned more often. */
const MOST_LISTS = 8;
const SAMPLES = { count: 8, rows: 16 };

const mostRowsDiffer = (): CopyNeeded =>
  new CopyNeeded('So many of its rows differ that a copy is quicker than a repair.');

/**
 * Small buckets mean many sums, and large ones mean that many right rows are sent along with each wrong one. The total
 * is least where the two cost the same.
 */
export function bucketCountFor(rows: number, rowBytes: number, shareWrong: number): number {
  const rowsPerBucket = Math.max(Math.sqrt(SUM_BYTES / (shareWrong * rowBytes)), 0.5);
  return Math.min(Math.max(Math.ceil(rows / rowsPerBucket), 1), MOST_BUCKETS);
}

/** Opens a snapshot for each call, since a destination that is held at one may not be able to take the repair's writes. */
async function reading<Result>(load: Load, work: (stored: HashedTable) => Promise<Result> | Result): Promise<Result> {
  const snapshot = await load.job.session.destination.openSnapshot(load.job.signal, [load.table.oid]);
  try {
    return await work(await snapshot.table(load.target));
  } finally {
    snapshot.close();
  }
}

class RangeRepair {
  /** Since the last commit. */
  hasWritten = false;
  private readonly sizer: RangeSizer;
  private readonly differences: Differences;
  private readonly stored: RowHashes;
  private shareWrong = ASSUMED_SHARE_WRONG;
  /** Spent on the present range by the source, or waiting for the speed limit. */
  private sourceMs = 0;

  constructor(private readonly load: Load) {
    this.sizer = new RangeSizer(load.table.figures.size, pacingOf(load.job.session.assignment).rangeRows);
    // A copy that goes on by ranges shows no counts.
    this.differences = load.progress.differences ?? { added: 0, changed: 0, removed: 0, kept: 0 };
    this.stored = {
      sums: (...args) => reading(load, (stored) => stored.sums(...args)),
      list: (...args) => reading(load, (stored) => stored.list(...args)),
    };
  }

  /** Only a copy removes rows where deletes are not published, and a staging table's repair is a copy already. */
  private get mayFallBack(): boolean {
    const { target, table, job } = this.load;
    const isLarge = (table.figures.size?.bytes ?? 0) > pacingOf(job.session.assignment).wholeBytes;
    return isLarge && target.publishes.deletes && !target.isStaging;
  }

  /** Looks at a few rows from all over the table, since the first range may be the only one that is damaged. */
  async assertWorthwhile(source: SourceRanges, terms: RangeTerm[]): Promise<void> {
    if (!this.mayFallBack || terms.length === 0 || terms.some(({ order }) => order !== 'value')) return;
    let [rows, wrong] = [0, 0];
    for (const after of await source.sampleKeys(terms, SAMPLES.count, this.load.table.figures.size?.bytes ?? 0)) {
      const range = await source.range(terms, after, SAMPLES.rows);
      const found = await compareRange(source.hashes, this.stored, range, 16 * SAMPLES.rows);
      rows += found.sourceRows;
      wrong += Math.min(found.differing.length, found.sourceRows);
    }
    if (rows >= SAMPLES.rows && wrong > 0.75 * rows) throw mostRowsDiffer();
  }

  /** Returns the range that it has repaired. */
  async next(source: SourceRanges, terms: RangeTerm[], after: string[] | null): Promise<KeyRange> {
    const { load, sizer, differences } = this;
    const rows = sizer.rowsFor(terms);
    const range = await source.range(terms, after, rows);
    const count = bucketCountFor(Math.min(rows, 2 * sizer.tableRows), sizer.rowBytes, this.shareWrong);
    const found = await compareRange(source.hashes, this.stored, range, count);
    const wrongBefore = differences.added + differences.changed + differences.removed;
    this.sourceMs = found.sourceMs;
    for (const numbers of this.inLists(found, count, range)) await this.mend(source, range, { count, numbers });

    const wrong = differences.added + differences.changed + differences.removed - wrongBefore;
    // Where all rows differ, no bucket is small enough to spare any.
    const share = wrong / (found.sourceRows + 1);
    this.shareWrong = share > 0.9 ? ASSUMED_SHARE_WRONG : Math.max(share, ASSUMED_SHARE_WRONG);
    load.progress.rowsCopied += found.sourceRows;
    const startedAtMs = performance.now();
    await load.job.session.throttle.spend(
      (found.sourceRows - Math.min(wrong, found.sourceRows)) * sizer.rowBytes,
      load.job.signal,
    );
    sizer.noteTime(this.sourceMs + performance.now() - startedAtMs);
    return range;
  }

  private inLists(
    { differing, sourceRows, destinationRows }: RangeComparison,
    count: number,
    { after, upTo }: KeyRange,
  ): number[][] {
    const size = Math.max(Math.floor((MOST_ROWS_LISTED * count) / Math.max(sourceRows, destinationRows, 1)), 1);
    const lists = Math.ceil(differing.length / size);
    const isWholeTable = !after && !upTo;
    if (isWholeTable && this.mayFallBack && (lists > MOST_LISTS || differing.length > 0.9 * count))
      throw mostRowsDiffer();
    return Array.from({ length: lists }, (_, index) => differing.slice(index * size, (index + 1) * size));
  }

  private async mend(source: SourceRanges, range: KeyRange, buckets: Buckets): Promise<void> {
    const { load, differences } = this;
    const { target, progress } = load;
    const stored = new StoredRows(await this.stored.list(range, buckets));
    if (target.key.length > 0) await this.remove(range, stored.takeDuplicates());
    const seen = isKeyPerPartition(target) ? new Set<bigint>() : undefined;
    let [updates, inserts, bytes]: [Tuple[], Tuple[], number] = [[], [], 0];
    const write = async (): Promise<void> => {
      const startedAtMs = performance.now();
      const nothingElse = { rowsWithNewKeys: [], truncated: false, deletes: [], moves: [], mayLackRows: true };
      if (bytes > 0) await load.writer.apply(target, { ...nothingElse, updates, inserts });
      this.hasWritten ||= bytes > 0;
      differences.changed += updates.length;
      differences.added += inserts.length;
      load.job.session.tables.rowsApplied += updates.length + inserts.length;
      [updates, inserts, bytes] = [[], [], 0];
      this.sourceMs -= performance.now() - startedAtMs;
    };
    const startedAtMs = performance.now();
    for await (const rows of source.rows(range, buckets, (sent) => (progress.bytesCopied += sent))) {
      for (const row of rows) {
        if (seen?.has(row.identity)) throw keyWasShared();
        seen?.add(row.identity);
        const verdict = stored.tick(row);
        if (verdict === 'equal') continue;
        const tuple = buildTuple(row.values);
        (verdict === 'changed' ? updates : inserts).push(tuple);
        bytes += tuple.length + 1;
      }
      if (bytes >= WRITE_BYTES) await write();
    }
    // Before the last write, so that a user's unique index does not refuse a row whose value a removed one had.
    await this.remove(range, stored.extra);
    await write();
    this.sourceMs += performance.now() - startedAtMs;
  }

  private async remove(range: KeyRange, rows: HashedRow[]): Promise<void> {
    const { target, writer } = this.load;
    if (rows.length === 0) return;
    if (!target.publishes.deletes && !target.isStaging) {
      this.differences.kept += rows.length;
      return;
    }
    const counts = new Map<bigint, number>();
    for (const { identity } of rows) counts.set(identity, (counts.get(identity) ?? 0) + 1);
    await writer.remove(target, range, counts);
    this.differences.removed += rows.length;
    this.hasWritten = true;
  }
}

/** Undefined where the columns are no longer those of the destination's table, which the replay has to alter first. */
function shapeToRead(load: Load): TableShape | undefined {
  const current = load.currentShape();
  const plan = planChange(load.record.shape, current);
  return plan.kind === 'keep' && plan.alterations.length > 0 ? undefined : current;
}

/**
 * Repairs the ranges from the record's cursor on. Returns false if it stopped early, as the table was altered.
 *
 * With `isWhole` the reader has the slot's snapshot, so no replay is needed, and the caller commits.
 */
export async function repairRanges(load: Load, reader: TableReader, { isWhole = false } = {}): Promise<boolean> {
  const { session } = load.job;
  const {
    shape,
    load: { cursor },
  } = load.record;
  const repair = new RangeRepair(load);
  const stored = await reading(load, (table) => table);
  const terms = isWhole ? [] : rangeTerms(shape, stored);
  let after = cursor.kind === 'ranges' && isDeepStrictEqual(cursor.terms, terms) ? cursor.after : null;
  if (!after) load.progress.rowsCopied = 0;
  if (isWhole) return Boolean(await repair.next(new SourceRanges(reader, shape, stored), terms, null));

  for (let committedAtMs = performance.now(); ;) {
    const current = shapeToRead(load);
    try {
      if (!current) break;
      const source = new SourceRanges(reader, current, stored);
      if (!after) await repair.assertWorthwhile(source, terms);
      ({ upTo: after } = await repair.next(source, terms, after));
    } catch (error) {
      if (!(error instanceof TableChanged)) throw error;
      if ((await session.catalog.read()).tables.get(shape.oid) === current) throw error;
      break;
    }
    failpoint('range-written');
    if (!after) {
      await load.advance({ kind: 'replay' });
      return true;
    }
    if (!repair.hasWritten && performance.now() - committedAtMs < pacingOf(session.assignment).commitEveryMs) continue;
    await load.advance({ kind: 'ranges', terms, after });
    failpoint('range-committed');
    [committedAtMs, repair.hasWritten] = [performance.now(), false];
  }
  await load.advance({ kind: 'ranges', terms, after });
  return false;
}
