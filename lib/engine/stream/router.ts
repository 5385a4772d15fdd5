import { formatLsn, parseLsn, type Lsn } from '@/lib/model/lsn';
import { isSameTable } from '@/lib/model/table-name';
import type { TableShape } from '@/lib/model/table-shape';
import type { Relation, RowChange } from '@/lib/postgres/protocol/pgoutput';
import { ProtocolError } from '@/lib/postgres/protocol/protocol-error';
import { hasUnchanged } from '@/lib/postgres/protocol/tuple';
import { CopyNeeded } from '../contract/destination';
import type { TableRecord } from '../contract/records';
import type { CatalogReading } from '../schema/catalog-watcher';
import { planChange } from '../schema/plan-change';
import { describesShape, shapeInStream } from '../schema/stream-shape';
import type { Session } from '../session-context';
import { LEFT_PUBLICATION, type Staleness, type SyncedTable } from '../tables/synced-table';
import { Batch, Outcome, TableTrouble, type ChangesStep } from './batch';
import { KeyedChanges } from './keyed-changes';
import { KeylessChanges } from './keyless-changes';

export interface Transaction {
  commitLsn: Lsn;
  xid: number;
}

interface Route {
  table: SyncedTable;
  /** Ahead of the table's own until the next commit. */
  record: TableRecord;
  /** Transactions that committed before this are in the table already. */
  fromLsn: Lsn;
  /** The Relation message that was last found to fit the record's shape. */
  fitting: Relation | undefined;
  step: ChangesStep | undefined;
}

const schemaChange = (reason: string): Staleness => ({ reason, bySchemaChange: true });

/** Sorts one stream's changes into a batch, table by table, and keeps each table's shape in step with them. */
export class Router {
  batch = new Batch();
  outcome = new Outcome();
  private readonly routes = new Map<number, Route>();
  /** Of every table, as each is sent once per connection and a table may join later. */
  private readonly relations = new Map<number, Relation>();
  /** A partition is described after its root, just before the first of its rows. */
  private justDescribed: number | undefined;
  private followed: CatalogReading | undefined;
  /** The routes that have yet to be compared with that reading. */
  private readonly behindCatalog = new Set<Route>();

  constructor(private readonly session: Session) {}

  get entries(): { table: SyncedTable; record: TableRecord; fromLsn: Lsn }[] {
    return [...this.routes.values()];
  }

  add(table: SyncedTable, record: TableRecord, fromLsn: Lsn): void {
    const route = { table, record, fromLsn, fitting: undefined, step: undefined };
    this.routes.set(table.oid, route);
    this.behindCatalog.add(route);
  }

  remove({ oid }: SyncedTable): void {
    const route = this.routes.get(oid);
    if (route) this.behindCatalog.delete(route);
    this.routes.delete(oid);
  }

  takeBatch(): Batch {
    const { batch } = this;
    for (const { table } of batch.steps) {
      const route = this.routes.get(table.oid);
      if (route) route.step = undefined;
    }
    this.batch = new Batch();
    return batch;
  }

  takeOutcome(): Outcome {
    const { outcome } = this;
    this.outcome = new Outcome();
    return outcome;
  }

  describe(relation: Relation): void {
    this.relations.set(relation.oid, relation);
    this.justDescribed = relation.oid;
  }

  truncate(oids: number[], { commitLsn }: Transaction): void {
    this.justDescribed = undefined;
    for (const oid of oids) {
      const route = this.routes.get(oid);
      if (route && commitLsn >= route.fromLsn) this.stepOf(route).changes.truncate();
    }
  }

  /** Returns a promise only where the catalog has to be read first. */
  change(change: RowChange, transaction: Transaction): Promise<void> | undefined {
    const described = this.justDescribed;
    this.justDescribed = undefined;
    const route = this.routes.get(change.oid);
    if (!route || transaction.commitLsn < route.fromLsn) return undefined;
    const relation = this.relations.get(change.oid);
    if (relation?.columns.length !== change.columnCount) throw new ProtocolError('a row unlike its table');

    const { shape } = route.record;
    if (route.fitting !== relation && describesShape(relation, shape)) route.fitting = relation;
    const isNewLeaf =
      described !== undefined && described !== shape.oid && shape.leaves?.every(({ oid }) => oid !== described);
    if (route.fitting !== relation || isNewLeaf) {
      return this.consultCatalog(route, relation, isNewLeaf ? described : undefined, transaction).then(() =>
        this.change(change, transaction),
      );
    }
    try {
      this.addToBatch(route, relation, change, transaction);
    } catch (error) {
      if (!(error instanceof CopyNeeded)) throw error;
      // What it has in this batch may now be inconsistent, and the copy makes it moot.
      if (route.step) this.batch.steps.splice(this.batch.steps.indexOf(route.step), 1);
      this.retire(route, schemaChange(error.message));
    }
    return undefined;
  }

  /** Between transactions: acts on the latest reading of the catalog that the stream has reached. */
  followCatalog(position: Lsn): void {
    const reading = this.session.catalog.reachedBy(position);
    if (!reading) return;
    if (reading !== this.followed) for (const route of this.routes.values()) this.behindCatalog.add(route);
    this.followed = reading;
    for (const route of this.behindCatalog) {
      if (reading.seenAfterLsn < parseLsn(route.record.shapeLsn)) continue;
      this.behindCatalog.delete(route);
      const current = reading.tables.get(route.table.oid);
      const plan = current && planChange(route.record.shape, current);
      if (!current || !plan) this.retire(route, LEFT_PUBLICATION);
      else if (plan.kind === 'copy') this.retire(route, schemaChange(plan.reason));
      else if (plan.kind === 'keep') this.reshape(route, current, reading);
      else {
        route.table.needsRefresh = true;
        this.session.reschedule();
      }
    }
  }

  private addToBatch(route: Route, relation: Relation, change: RowChange, { xid }: Transaction): void {
    const { changes, tally, partialXids } = this.stepOf(route);
    const { shape } = route.record;
    if (change.tag !== 'delete' && hasUnchanged(change.row)) partialXids.add(xid);
    if (change.tag === 'insert') {
      changes.insert(change.row);
      tally.inserts++;
      return;
    }
    if (shape.key.length === 0 && shape.leaves === null && !relation.identityIsFull)
      throw new CopyNeeded('Its key changed.');
    if (change.tag === 'update') {
      changes.update(change.old, change.row);
      tally.updates++;
    } else {
      changes.delete(change.old);
      tally.deletes++;
    }
  }

  private stepOf(route: Route): ChangesStep {
    if (route.step) return route.step;
    const { table, record } = route;
    const { shape, startedEmpty } = record;
    const changes = shape.key.length > 0 ? new KeyedChanges(shape) : new KeylessChanges();
    route.step = {
      kind: 'changes',
      table,
      shape,
      startedEmpty,
      changes,
      partialXids: new Set(),
      tally: this.outcome.tallyOf(table),
    };
    this.batch.steps.push(route.step);
    return route.step;
  }

  /** Afterwards the route fits the relation and knows the leaf, or is gone. */
  private async consultCatalog(
    route: Route,
    relation: Relation,
    leafOid: number | undefined,
    { xid }: Transaction,
  ): Promise<void> {
    const { source, catalog } = this.session;
    const reading = await source
      .waitUntilVisible([xid])
      .then(() => catalog.read())
      .catch((error: unknown) => {
        throw new TableTrouble(route.table, error);
      });
    const stored = route.record.shape;
    const current = reading.tables.get(stored.oid);
    if (!current) {
      this.retire(route, LEFT_PUBLICATION);
      return;
    }
    const plan = planChange(stored, current);
    const leaf = current.leaves?.find(({ oid }) => oid === leafOid);
    let shape: TableShape | undefined;
    if (plan.kind === 'keep') shape = shapeInStream(relation, stored, current);
    if (plan.kind === 'refresh' && leaf && describesShape(relation, stored)) {
      // With no file to its name, a leaf that came with rows goes on counting as changed until they are copied.
      shape = { ...stored, leaves: [...(stored.leaves ?? []), leaf.bornEmpty ? leaf : { ...leaf, fileNode: 0 }] };
    }
    if (plan.kind === 'copy') this.retire(route, schemaChange(plan.reason));
    else if (leafOid !== undefined && !leaf)
      this.retire(route, schemaChange('A partition received rows and was then removed.'));
    else if (!shape)
      this.retire(route, schemaChange('It changed several times, and the steps between cannot be told apart.'));
    else this.reshape(route, shape, reading);
  }

  private reshape(route: Route, shape: TableShape, { seenAfterLsn }: CatalogReading): void {
    const { table, record } = route;
    if (JSON.stringify(shape) === JSON.stringify(record.shape)) return;
    if (!isSameTable(record.shape, shape) && this.session.tables.isBeingLoadedAs(shape)) {
      this.retire(route, schemaChange('It was renamed to a name that another table had.'));
      return;
    }
    const plan = planChange(record.shape, shape);
    if (plan.kind === 'keep' && plan.alterations.length > 0) {
      this.batch.steps.push({ kind: 'alter', table, from: record.shape, to: shape });
      this.outcome.announcements.push(() => {
        const text = `Schema change applied in place: ${plan.alterations.join(', ')}.`;
        this.session.log.note({ code: 'schema_changed', text, table: shape, notable: true });
      });
    }
    route.record = { ...record, shape, shapeLsn: formatLsn(seenAfterLsn) };
    route.fitting = route.step = undefined;
    this.outcome.records.set(table, route.record);
  }

  private retire({ table, record }: Route, staleness: Staleness): void {
    this.remove(table);
    this.outcome.records.set(table, { ...record, place: { kind: 'stale', ...staleness } });
  }
}
