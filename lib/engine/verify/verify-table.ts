import type { TableShape } from '@/lib/model/tables/table-shape';
import type { Comparison, TableVerdict } from '@/lib/model/verification/verdict';
import { errorCode } from '@/lib/postgres/connection/diagnose';
import { publishedValue } from '@/lib/postgres/money';
import { rowDigests } from '@/lib/postgres/replication/row-digests';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { CopyNeeded, DestinationDown } from '../contract/errors';
import type { TableRecord } from '../contract/records';
import { planChange } from '../schema/plan-change';
import type { Session } from '../session-context';
import { SnapshotReader } from '../sync/snapshot-reader';
import { stalenessOf } from '../tables/lifecycle';
import type { SyncedTable } from '../tables/synced-table';
import type { MeetingPoint } from './meeting-point';

const MOST_ATTEMPTS = 3;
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
  return 'It was being copied, or catching up with the other tables.';
}

function whyNotComparable(record: TableRecord, onSource: TableShape | undefined): string | undefined {
  if (record.startedEmpty)
    return 'It was excluded from initial sync, so it holds only the rows that have changed since.';
  if (record.shape.omitsOperations) return 'The publication leaves out inserts, updates or deletes.';
  return keepsDefinition(record.shape, onSource) ? undefined : CHANGING;
}

/** Compares tables at one meeting point, one after another. */
export class TableVerifier {
  private reader: SnapshotReader | undefined;
  private shapes: Map<number, TableShape> | undefined;

  constructor(
    private readonly session: Session,
    private readonly point: MeetingPoint,
    private readonly signal: AbortSignal,
  ) {}

  async verify(table: SyncedTable, onProgress: (fraction: number) => void): Promise<TableResult> {
    const record = this.point.records.get(table.oid);
    if (!record) return skipped(whyNotLevel(table));
    this.shapes ??= await (await this.openReader()).readShapes([...this.point.records.keys()]);
    const shape = this.shapes.get(table.oid);
    const reason = whyNotComparable(record, shape);
    if (reason !== undefined || !shape) return skipped(reason ?? CHANGING);

    for (let attempt = 1; ; attempt++) {
      const reader = await this.openReader();
      try {
        const { isEqual, ...found } = await this.compare(reader, shape, onProgress);
        if (isEqual) return { result: 'equal', reason: null, ...found };
        return (await this.hasChanged(shape)) ? skipped(CHANGING) : { result: 'different', reason: null, ...found };
      } catch (error) {
        this.close();
        if (error instanceof DestinationDown || this.signal.aborted) throw error;
        if (reader.gaveWay && attempt < MOST_ATTEMPTS) continue;
        if (error instanceof CopyNeeded) {
          if (await this.hasChanged(shape)) return skipped(CHANGING);
          // One that has left the main stream meanwhile was found out by another check, and may be whole again.
          if (table.record?.place === record.place) table.markStale(stalenessOf(error));
          return { ...skipped(error.message), result: 'different' };
        }
        const { diagnosis, cause } = reader.explain(error);
        const changed = diagnosis.code === 'copy_restarted' || errorCode(cause) === SQLSTATE.undefinedColumn;
        return skipped(changed ? CHANGING : diagnosis.summary);
      }
    }
  }

  close(): void {
    this.reader?.close();
    this.reader = undefined;
  }

  /** Names resolve by today's catalog on both sides, whatever the snapshot, so a later change can look like a difference. */
  private async hasChanged(shape: TableShape): Promise<boolean> {
    return !keepsDefinition(shape, (await this.session.catalog.read()).tables.get(shape.oid));
  }

  private async openReader(): Promise<SnapshotReader> {
    return (this.reader ??= await SnapshotReader.open(this.session, this.point.sourceSnapshot, this.signal));
  }

  private async compare(
    reader: SnapshotReader,
    shape: TableShape,
    onProgress: (fraction: number) => void,
  ): Promise<Comparison> {
    const pages = await reader.lock(shape);
    const query = <Row>(sql: string): Promise<Row[]> =>
      reader.client.query(sql).then(
        ({ rows }) => rows as Row[],
        (error: unknown) => {
          throw reader.explain(error);
        },
      );
    const comparison = await this.point.destination.compare(shape, {
      digests: rowDigests({ query, table: shape, shape, isSource: true, valueOf: publishedValue, pages, onProgress }),
      copyText: () => reader.rows(shape),
    });
    await reader.release();
    return comparison;
  }
}
