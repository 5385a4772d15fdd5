// Reads a table by ranges of its pages, which the source can do in the order of its disk, whatever the key.
//
// A row that is left alone stays on its page, and is read exactly once. One that is updated meanwhile moves, and may be
// read twice or not at all; the slot has that update, and replaying it puts the row right. This breaks down only when
// the table is rewritten, which moves every row, or when updates are not published.
import { deliveredShape } from '@/lib/model/rules/delivered-shape';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { joinCopies } from '@/lib/postgres/protocol/join-copies';
import { publishedValue } from '@/lib/postgres/published-values';
import { pagesBetween } from '@/lib/postgres/replication/page-ranges';
import { failpoint } from '../contract/failpoint';
import type { CopyText } from '../contract/loading';
import { diffColumns, isRetyped } from '../schema/plan-change';
import { connectionsFor } from './copy-table';
import type { Load } from './load';
import { firstPieceBytes, nextPieceSize, pacingOf } from './pacing';
import { meterOf } from './progress';
import { selectPublished, TableChanged, type TableReader } from './table-reader';

/** Whether every row is still on its page, and every value still fits the staging table's column. */
function mayGoOnByPage(staged: TableShape, current: TableShape): boolean {
  const files = new Map([current, ...(current.leaves ?? [])].map(({ oid, fileNode }) => [oid, fileNode]));
  return (
    [staged, ...(staged.leaves ?? [])].every(({ oid, fileNode }) => (files.get(oid) ?? fileNode) === fileNode) &&
    !diffColumns(staged, current).kept.some(isRetyped)
  );
}

/**
 * The staging table keeps the columns that the table had when the copy began, and the replay alters it later, in order
 * with the changes. So a column that has been added since is not read, and one that has been dropped reads as NULL.
 */
function stagedValues(staged: TableShape, current: TableShape): string[] {
  const columns = new Map(deliveredShape(current).columns.map((column) => [column.attnum, publishedValue(column)]));
  return deliveredShape(staged).columns.map(({ attnum }) => columns.get(attnum) ?? 'null::text');
}

/** Hands out the pieces of one table to its readers. */
class Pieces {
  /** `lost` once reading by page is no longer possible. */
  outcome: 'read' | 'lost' | undefined;
  /** Why a further piece could not be begun. It is thrown only once the earlier pieces are committed. */
  failure: Error | undefined;
  private pagesPerPiece: number | undefined;
  /** Rows that are added later reach the staging table by the replay. */
  private endPage = Infinity;

  constructor(
    private readonly load: Load,
    public nextPage: number,
  ) {}

  /** One piece after another, until the time is up. Each is read to its end, so all pages before `nextPage` then are. */
  async *until(reader: TableReader, deadlineMs: number): AsyncGenerator<CopyText> {
    const { job, table, writer, progress, record } = this.load;
    const { session } = job;
    const { pieceBytes } = pacingOf(session.assignment);
    do {
      const locked = await this.lock(reader).catch((error: unknown) => void (this.failure ??= error as Error));
      if (!locked) return;
      const { current, pages } = locked;
      const bytesPerPage = Math.max((table.figures.size?.bytes ?? 0) / pages, 1);
      const count = (this.pagesPerPiece ??= Math.ceil(Math.min(firstPieceBytes(session), pieceBytes) / bytesPerPage));
      const onPages = pagesBetween(this.nextPage, (this.nextPage += count));
      const condition = `${onPages} and ${this.load.knownLeaves ?? 'true'}`;
      const [startedAtMs, meter] = [performance.now(), meterOf(session, progress)];
      let sentBytes = 0;
      yield reader.rows(`(${selectPublished(current, condition, stagedValues(record.shape, current))})`, {
        format: writer.loadFormat(record.shape),
        meter: (rows, bytes) => {
          sentBytes += bytes;
          meter(rows, bytes);
        },
      });
      // Compressed values send more than they store, and empty pages send nothing but may be followed by full ones.
      const most = pieceBytes / Math.max(sentBytes / count, bytesPerPage);
      this.pagesPerPiece = nextPieceSize(count, performance.now() - startedAtMs, most);
    } while (performance.now() < deadlineMs);
  }

  /** Undefined if there is no further piece to read. */
  private async lock(reader: TableReader): Promise<{ current: TableShape; pages: number } | undefined> {
    const { load } = this;
    while (!this.outcome && !this.failure) {
      const current = load.currentShape();
      try {
        const pages = mayGoOnByPage(load.record.shape, current) ? await reader.lock(current) : null;
        this.endPage = Math.min(this.endPage, pages ?? Infinity);
        if (pages !== null && this.nextPage < this.endPage) return { current, pages };
        this.outcome ??= pages === null ? 'lost' : 'read';
        await reader.release();
      } catch (error) {
        if (!(error instanceof TableChanged)) throw error;
        if ((await load.job.session.catalog.read()).tables.get(current.oid) === current) throw error;
      }
    }
    return undefined;
  }
}

/** Appends the pages from `nextPage` on to the staging table. Returns false if the rest has to be read another way. */
export async function copyPages(load: Load, reader: TableReader, nextPage: number): Promise<boolean> {
  const { job, table, writer, record } = load;
  const { commitEveryMs } = pacingOf(job.session.assignment);
  const format = writer.loadFormat(record.shape);
  const pieces = new Pieces(load, nextPage);
  const others = await reader.others(connectionsFor(job.session, table) - 1);
  try {
    while (!pieces.outcome) {
      const [deadlineMs, firstPage] = [performance.now() + commitEveryMs, pieces.nextPage];
      const parts = [reader, ...others].map((one) => joinCopies(pieces.until(one, deadlineMs), format));
      await writer.appendToStaging(record.shape, parts);
      failpoint('pieces-written');
      await (pieces.nextPage > firstPage
        ? load.advance({ kind: 'pages', nextPage: pieces.nextPage })
        : load.commitUnchanged());
      failpoint('pieces-committed');
      if (pieces.failure) throw pieces.failure;
    }
    return pieces.outcome === 'read';
  } finally {
    for (const other of others) other.close();
  }
}
