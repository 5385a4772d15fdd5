import { isDeepStrictEqual } from 'node:util';
import type { KeyRange, RangeTerm } from '@/lib/model/tables/key-range';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { MOST_EXAMPLES, type RowDifference, type TableVerdict } from '@/lib/model/verification/verdict';
import type { Buckets, RowHashes } from '@/lib/postgres/replication/row-hashes';
import { ColumnLeftOut, CopyNeeded, DestinationDown, TryAgain } from '../contract/errors';
import type { TableRecord } from '../contract/records';
import { compareRange, StoredRows } from '../load/compare-range';
import { RangeSizer, rangeTerms, SourceRanges } from '../load/source-ranges';
import { TableChanged } from '../load/table-reader';
import { planChange } from '../schema/plan-change';
import type { Session } from '../session-context';
import { stalenessOf } from '../tables/lifecycle';
import type { SyncedTable } from '../tables/synced-table';
import type { MeetingPoint, MeetingPoints } from './meeting-point';

/** In a row, at one range. */
const MOST_ATTEMPTS = 3;
/** Only a few buckets are ever listed, so they can be large, and their sums few. */
const ROWS_PER_BUCKET = 256;
/** Rather than wait this long for the speed limit with two snapshots open, it takes new ones afterwards. */
const LONGEST_WAIT_MS = 5000;
const CHANGING = 'Its definition changed around the time of the snapshot.';

type TableResult = Omit<TableVerdict, 'schema' | 'name'>;

const skipped = (reason: string): TableResult => ({
  result: 'skipped',
  reason,
  sourceRows: null,
  destinationRows: null,
  examples: [],
});

function keepsDefinition(before: TableShape, after: TableShape | undefined): boolean {
  const plan = after && planChange(before, after);
  return plan?.kind === 'keep' && plan.alterations.length === 0;
}

function whyNotLevel({ isPaused, incidents, state }: SyncedTable): string {
  if (isPaused) return 'It was paused.';
  if (incidents.latest ?? state.kind === 'halted') return 'It was in Error.';
  return 'It was being copied or repaired, or catching up with the other tables.';
}

function whyNotComparable({ startedEmpty, shape }: TableRecord): string | undefined {
  if (startedEmpty) return 'It was excluded from initial sync, so it holds only the rows that have changed since.';
  return shape.omitsOperations ? 'The publication leaves out inserts, updates or deletes.' : undefined;
}

async function findExamples(
  source: RowHashes,
  stored: RowHashes,
  range: KeyRange,
  buckets: Buckets,
): Promise<RowDifference[]> {
  const found = new StoredRows(await stored.list(range, buckets));
  const examples = (await source.list(range, buckets)).flatMap((row): RowDifference[] => {
    const kind = found.tick(row);
    return kind === 'equal' ? [] : [{ key: row.label, kind }];
  });
  return [...examples, ...found.extra.map(({ label }) => ({ key: label, kind: 'extra' as const }))];
}

/** Compares one table, a range of keys at a time. Each range may be at another meeting point, or in another session. */
export class TableVerification {
  private readonly sizer: RangeSizer;
  private readonly generation: number;
  private cursor: Omit<KeyRange, 'upTo'> = { terms: [], after: null };
  private found = { isEqual: true, sourceRows: 0, destinationRows: 0, examples: [] as RowDifference[] };

  constructor(
    session: Session,
    readonly table: SyncedTable,
  ) {
    this.sizer = new RangeSizer(session, table);
    this.generation = table.generation;
  }

  async run(session: Session, points: MeetingPoints, onProgress: (fraction: number) => void): Promise<TableResult> {
    const { table, sizer } = this;
    for (let attempt = 1; ;) {
      const point = await points.current();
      const record = point.records.get(table.oid);
      if (!record || table.generation !== this.generation) return skipped(whyNotLevel(table));
      const reason = whyNotComparable(record);
      if (reason !== undefined) return skipped(reason);
      const rowsBefore = this.found.sourceRows;
      let sourceMs: number;
      try {
        sourceMs = await point.source.heldFor(table, () => this.compareNext(session, point, record));
      } catch (error) {
        const { diagnosis } = point.closeReader(error);
        if (error instanceof DestinationDown || points.signal.aborted) throw error;
        const isChanging =
          error instanceof TryAgain || diagnosis.code === 'copy_restarted' || (await hasChanged(session, record.shape));
        if (isChanging && attempt++ < MOST_ATTEMPTS) {
          points.close();
          continue;
        }
        if (error instanceof ColumnLeftOut) return { ...skipped(error.message), result: 'different' };
        if (isChanging || !(error instanceof CopyNeeded)) return skipped(isChanging ? CHANGING : diagnosis.summary);
        // One that has left the main stream meanwhile was found out by another check, and may be whole again.
        if (table.record?.place === record.place) table.markStale({ ...stalenessOf(error), needsCopy: true });
        return { ...skipped(error.message), result: 'different' };
      }
      attempt = 1;
      const { isEqual, ...figures } = this.found;
      onProgress(Math.min(figures.sourceRows / (sizer.tableRows + 1), 1));
      const [startedAtMs, bytes] = [performance.now(), Math.max(figures.sourceRows - rowsBefore, 0) * sizer.rowBytes];
      if (bytes > session.throttle.bytesIn(LONGEST_WAIT_MS)) points.close();
      await session.throttle.spend(bytes, points.signal);
      sizer.noteTime(sourceMs + performance.now() - startedAtMs);
      if (!this.cursor.after) return { result: isEqual ? 'equal' : 'different', reason: null, ...figures };
    }
  }

  /** Returns how long the source took. */
  private async compareNext(session: Session, point: MeetingPoint, record: TableRecord): Promise<number> {
    const shape = await point.shapeOf(this.table.oid);
    if (!shape || !keepsDefinition(record.shape, shape)) throw new TableChanged();
    const stored = await point.destination.table(shape);
    const source = new SourceRanges(await point.reader(), shape, stored);
    const terms = rangeTerms(shape, stored, this.cursor.after ? undefined : this.table.figures.size);
    if (!this.cursor.after || !isDeepStrictEqual(terms, this.cursor.terms)) this.startOver(terms);
    const rows = this.sizer.rowsFor(terms);
    const range = await source.range(terms, this.cursor.after, rows);
    const compared = await compareRange(source.hashes, stored, range, rows / ROWS_PER_BUCKET);
    const { bucketCount: count, sourceRows, destinationRows, differing, sourceMs } = compared;

    const { found } = this;
    const numbers = differing.slice(0, MOST_EXAMPLES - found.examples.length);
    const examples = numbers.length > 0 ? await findExamples(source.hashes, stored, range, { count, numbers }) : [];
    if (differing.length > 0 && (await hasChanged(session, shape))) throw new TableChanged();
    this.found = {
      isEqual: found.isEqual && differing.length === 0,
      sourceRows: found.sourceRows + sourceRows,
      destinationRows: found.destinationRows + destinationRows,
      examples: [...found.examples, ...examples].slice(0, MOST_EXAMPLES),
    };
    this.cursor = { terms, after: range.upTo };
    return sourceMs;
  }

  private startOver(terms: RangeTerm[]): void {
    this.cursor = { terms, after: null };
    this.found = { isEqual: true, sourceRows: 0, destinationRows: 0, examples: [] };
  }
}

/** Names resolve by today's catalog on both sides, whatever the snapshot, so a later change can look like a difference. */
async function hasChanged({ catalog }: Session, shape: TableShape): Promise<boolean> {
  return !keepsDefinition(shape, (await catalog.read()).tables.get(shape.oid));
}
