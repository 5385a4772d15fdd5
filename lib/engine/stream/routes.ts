import { formatLsn, type Lsn } from '@/lib/model/lsn';
import { isSamePlace } from '@/lib/model/rules/delivered-shape';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { hasOtherEnums } from '@/lib/model/tables/user-types';
import type { Relation, RowChange } from '@/lib/postgres/protocol/pgoutput';
import type { Tuple } from '@/lib/postgres/protocol/tuple';
import { hasStaging, withPlace, type Staleness, type TableRecord } from '../contract/records';
import type { RuledWriter } from '../rules/ruled-writer';
import type { CatalogReading } from '../schema/catalog-watcher';
import { planChange } from '../schema/plan-change';
import { mayHideAnotherColumn } from '../schema/stream-shape';
import type { Session } from '../session-context';
import { stale } from '../tables/lifecycle';
import type { SyncedTable } from '../tables/synced-table';
import { Batch, PendingCommit, type ChangesStep } from './batch';
import { KeptChanges } from './kept-changes';
import { KeyedChanges, type TableChanges } from './keyed-changes';
import { KeylessChanges } from './keyless-changes';
import { targetShape } from './target-shape';

/** The Relation message that was last found to fit a record's shape, and what follows from that shape for each row. */
interface Fitting {
  relation: Relation;
  hasNewLabel: ((row: Tuple) => boolean) | undefined;
  convertAmounts: ((change: RowChange) => RowChange) | undefined;
  mayMistakeRows: boolean;
}

export interface Route {
  table: SyncedTable;
  /** Ahead of the table's own until the next commit. */
  record: TableRecord;
  /** Transactions that committed before this are in the table already. */
  fromLsn: Lsn;
  fitting: Fitting | undefined;
  step: ChangesStep | undefined;
  /** The reading of the catalog that it was last compared with. */
  followed: CatalogReading | undefined;
}

export const schemaChange = (reason: string): Staleness => ({ reason, bySchemaChange: true });

/** The tables that one stream feeds, and what is waiting to be written for them. */
export class Routes {
  batch = new Batch();
  pending = new PendingCommit();
  /** Rises whenever a table is added. */
  additions = 0;
  private readonly byOid = new Map<number, Route>();

  constructor(
    private readonly session: Session,
    private readonly writer: Pick<RuledWriter, 'wantsEveryMove' | 'wantsEvents'>,
  ) {}

  get entries(): Route[] {
    return [...this.byOid.values()];
  }

  get(oid: number): Route | undefined {
    return this.byOid.get(oid);
  }

  add(table: SyncedTable, record: TableRecord, fromLsn: Lsn): void {
    this.byOid.set(table.oid, { table, record, fromLsn, fitting: undefined, step: undefined, followed: undefined });
    this.additions++;
  }

  remove({ oid }: SyncedTable): void {
    this.byOid.delete(oid);
  }

  takeBatch(): Batch {
    const { batch } = this;
    for (const { table } of batch.steps) {
      const route = this.byOid.get(table.oid);
      if (route) route.step = undefined;
    }
    this.batch = new Batch();
    return batch;
  }

  takePending(): PendingCommit {
    const { pending } = this;
    this.pending = new PendingCommit();
    return pending;
  }

  stepOf(route: Route): ChangesStep {
    if (route.step) return route.step;
    const { table, record } = route;
    const shape = targetShape(record);
    const { startedEmpty } = record;
    const isLoading = record.load !== undefined;
    const { wantsEvents } = this.writer;
    const changes = wantsEvents ? undefined : this.newChanges(record, shape);
    const events = wantsEvents || (shape.keep === 'history' && !isLoading) ? [] : undefined;
    const tally = this.pending.tallyOf(table);
    route.step = {
      kind: 'changes',
      table,
      shape,
      startedEmpty,
      isLoading,
      changes,
      events,
      partialXids: new Set(),
      tally,
    };
    this.batch.steps.push(route.step);
    return route.step;
  }

  /** Takes the table to another shape, in order with its rows. */
  reshape(route: Route, shape: TableShape, reading: CatalogReading): void {
    const { table, record } = route;
    if (JSON.stringify(shape) === JSON.stringify(record.shape)) return;
    const plan = planChange(record.shape, shape);
    const reason = plan.kind === 'copy' ? plan.reason : this.whyNotInPlace(route, shape, reading);
    if (reason !== undefined) {
      this.retire(route, schemaChange(reason));
      return;
    }
    const isAltered = plan.kind === 'keep' && plan.alterations.length > 0;
    if (isAltered || hasOtherEnums(record.shape, shape))
      this.batch.steps.push({ kind: 'alter', table, from: targetShape(record), to: targetShape(record, shape) });
    if (isAltered) {
      this.pending.announcements.push(() => {
        const text = `Schema change applied in place: ${plan.alterations.join(', ')}.`;
        this.session.log.note({ code: 'schema_changed', text, table: shape, notable: true });
      });
    }
    route.record = { ...record, shape, shapeLsn: formatLsn(reading.seenAfterLsn) };
    route.fitting = route.step = undefined;
    this.pending.records.set(table, route.record);
  }

  /** Stores what the stream has learned of a table, in a shape that is otherwise the one that it has. */
  annotate(route: Route, shape: TableShape): void {
    route.record = { ...route.record, shape };
    this.pending.records.set(route.table, route.record);
  }

  /** Stops feeding a table that only a copy or a repair can put right. */
  retire({ table, record }: Route, staleness: Staleness): void {
    this.remove(table);
    this.pending.records.set(table, withPlace(record, stale(staleness)));
  }

  private newChanges({ load, startedEmpty }: TableRecord, shape: TableShape): TableChanges {
    // Where deletes are not published, a row that is read again may be gone from the source and meant to stay.
    const distrustsMoves = !load && (startedEmpty || shape.rowFilter !== null) && shape.publishes.deletes;
    const keyed = shape.keep === 'deleted' ? { ...shape, insertsMayCollide: true } : shape;
    const changes =
      shape.key.length > 0 ? new KeyedChanges(keyed, distrustsMoves, this.writer.wantsEveryMove) : new KeylessChanges();
    return shape.keep === 'deleted' ? new KeptChanges(shape, changes) : changes;
  }

  private whyNotInPlace({ table, record }: Route, next: TableShape, { tables }: CatalogReading): string | undefined {
    const stored = record.shape;
    if (!isSamePlace(stored, next) && !hasStaging(record) && this.session.tables.isBeingLoadedAs(table, next)) {
      return 'It was renamed to a name that another table had.';
    }
    return mayHideAnotherColumn(stored, next, tables.get(stored.oid) ?? next)
      ? 'A column was dropped, and a newer one may have had its name for a while.'
      : undefined;
  }
}
