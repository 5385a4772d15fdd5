import type { Lsn } from '@/lib/model/lsn';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { Relation, RowChange } from '@/lib/postgres/protocol/pgoutput';
import { ProtocolError } from '@/lib/postgres/protocol/protocol-error';
import { hasUnchanged, type Tuple } from '@/lib/postgres/protocol/tuple';
import { CopyNeeded, SchemaChanged } from '../contract/errors';
import type { ChangeEvent } from '../contract/events';
import { identifiesRows, mayBeEmptiedUnseen, mayMistakeRows } from '../schema/leaf-rows';
import { describesShape } from '../schema/stream-shape';
import { withTruncation } from '../schema/unlogged-time';
import { LEFT_PUBLICATION, stalenessOf } from '../tables/lifecycle';
import type { CatalogFollower } from './catalog-follower';
import { amountConverter } from './convert-values';
import { newLabelTest } from './enum-labels';
import { schemaChange, type Route, type Routes } from './routes';

export interface Transaction {
  commitLsn: Lsn;
  committedAtMs: number;
  xid: number;
}

function fits(route: Route, relation: Relation, change: RowChange): boolean {
  if (route.fitting?.relation !== relation) {
    const { shape } = route.record;
    if (!describesShape(relation, shape)) return false;
    route.fitting = {
      relation,
      hasNewLabel: newLabelTest(shape),
      convertAmounts: amountConverter(shape),
      mayMistakeRows: mayMistakeRows(shape),
    };
  }
  return change.tag === 'delete' || !route.fitting.hasNewLabel?.(change.row);
}

function needsLookAtLeaf(shape: TableShape, leafOid: number, xid: number): boolean {
  const leaf = shape.leaves?.find(({ oid }) => oid === leafOid);
  return !leaf || mayBeEmptiedUnseen(shape, leaf, xid);
}

/** Sorts one stream's changes into its batch, table by table. */
export class Router {
  /** Of every table, as each is sent once per connection and a table may join later. */
  private readonly relations = new Map<number, Relation>();
  /** A partition is described after its root, just before the first of its rows. */
  private justDescribed: number | undefined;
  /** That of the message being handled, and the message's place in it. Every change counts, whichever tables are routed. */
  private transaction: Transaction = { commitLsn: 0n, committedAtMs: 0, xid: 0 };
  private ordinal = 0;

  constructor(
    private readonly routes: Routes,
    private readonly follower: CatalogFollower,
    /** For a stream whose text comes in the source's own encoding. */
    private readonly convertEncoding: ((change: RowChange) => Promise<RowChange>) | undefined,
  ) {}

  describe(relation: Relation): void {
    this.relations.set(relation.oid, relation);
    this.justDescribed = relation.oid;
  }

  truncate(oids: number[], transaction: Transaction): void {
    const { commitLsn, committedAtMs, xid } = transaction;
    this.justDescribed = undefined;
    for (const oid of oids) {
      this.count(transaction);
      const route = this.routes.get(oid);
      if (!route || commitLsn < route.fromLsn) continue;
      // Rows that are kept need the changes before it too.
      if (route.record.shape.keep === 'deleted') route.step = undefined;
      const step = this.routes.stepOf(route);
      step.changes?.truncate(committedAtMs);
      step.events?.push(this.eventOf(step.shape, 'truncate', null, null));
      const shape = withTruncation(route.record.shape, xid);
      if (shape) this.routes.annotate(route, shape);
    }
  }

  /** Returns a promise only where the source has to be asked something first. */
  change(change: RowChange, transaction: Transaction): Promise<void> | undefined {
    const { commitLsn, xid } = transaction;
    this.count(transaction);
    const described = this.justDescribed;
    this.justDescribed = undefined;
    if (described !== undefined && described !== change.oid) this.retireAttached(described, commitLsn);
    const route = this.routes.get(change.oid);
    if (!route || commitLsn < route.fromLsn) return undefined;
    const relation = this.relations.get(change.oid);
    if (relation?.columns.length !== change.columnCount) throw new ProtocolError('a row unlike its table');

    const leaf = described === undefined || described === change.oid ? undefined : this.relations.get(described);
    if (leaf && route.record.shape.leaves) return this.addFirstOfLeaf(route, relation, change, leaf, transaction);
    return this.convertAndAdd(route, relation, change, undefined, xid);
  }

  private count(transaction: Transaction): void {
    this.ordinal = transaction === this.transaction ? this.ordinal + 1 : 0;
    this.transaction = transaction;
  }

  private eventOf(
    shape: TableShape,
    operation: ChangeEvent['operation'],
    old: Tuple | null,
    row: Tuple | null,
  ): ChangeEvent {
    const { commitLsn, committedAtMs } = this.transaction;
    return { shape, operation, old, row, commitLsn, ordinal: this.ordinal, committedAtMs };
  }

  private async addFirstOfLeaf(
    route: Route,
    relation: Relation,
    change: RowChange,
    leaf: Relation,
    { commitLsn, xid }: Transaction,
  ): Promise<void> {
    const newLeaf = needsLookAtLeaf(route.record.shape, leaf.oid, xid) ? leaf.oid : undefined;
    await this.follower.checkAttachment(route, leaf.oid, commitLsn);
    await this.convertAndAdd(route, relation, change, newLeaf, xid);
    // Only now does the shape have the columns' names as they were then. The row is mended with the others.
    if (this.routes.get(change.oid) !== route) return;
    if (identifiesRows(leaf, route.record.shape)) await this.follower.checkNewLeaf(route, leaf.oid, xid);
    else this.routes.retire(route, schemaChange('A partition had a replica identity that does not pick out its rows.'));
  }

  private convertAndAdd(
    route: Route,
    relation: Relation,
    change: RowChange,
    newLeaf: number | undefined,
    xid: number,
  ): Promise<void> | undefined {
    if (!this.convertEncoding) return this.fitAndAdd(route, relation, change, newLeaf, xid);
    return this.convertEncoding(change).then(
      (converted) => this.fitAndAdd(route, relation, converted, newLeaf, xid),
      (error: unknown) => {
        if (!(error instanceof CopyNeeded)) throw error;
        this.routes.retire(route, stalenessOf(error));
      },
    );
  }

  private fitAndAdd(
    route: Route,
    relation: Relation,
    change: RowChange,
    newLeaf: number | undefined,
    xid: number,
  ): Promise<void> | undefined {
    if (newLeaf === undefined && !this.follower.hasMaskedName(route, relation) && fits(route, relation, change)) {
      this.add(route, relation, change, xid);
      return undefined;
    }
    return this.follower.consult(route, relation, newLeaf, xid).then(() => {
      if (this.routes.get(change.oid) !== route) return;
      if (fits(route, relation, change)) this.add(route, relation, change, xid);
      else this.routes.retire(route, schemaChange('An enum label that it uses was renamed.'));
    });
  }

  /** Its changes now go out as another table's. Were it detached again, the catalog would not tell. */
  private retireAttached(leafOid: number, commitLsn: Lsn): void {
    const route = this.routes.get(leafOid);
    if (route && commitLsn >= route.fromLsn) this.routes.retire(route, LEFT_PUBLICATION);
  }

  private add(route: Route, relation: Relation, sent: RowChange, xid: number): void {
    const change = route.fitting?.convertAmounts?.(sent) ?? sent;
    if (!route.step) this.follower.noteWrite(route, xid);
    const step = this.routes.stepOf(route);
    const { changes, tally, partialXids, shape } = step;
    try {
      if (step.isLoading || (change.tag !== 'delete' && hasUnchanged(change.row))) partialXids.add(xid);
      if (change.tag === 'insert') {
        changes?.insert(change.row);
        tally.inserts++;
      } else if (shape.key.length === 0 && shape.leaves === null && !relation.identityIsFull) {
        throw new SchemaChanged('Its key changed.');
      } else if (route.fitting?.mayMistakeRows) {
        throw new SchemaChanged('A partition was attached whose rows may share keys with others.');
      } else if (change.tag === 'update') {
        changes?.update(change.old, change.row);
        tally.updates++;
      } else {
        changes?.delete(change.old, this.transaction.committedAtMs);
        tally.deletes++;
      }
      step.events?.push(
        this.eventOf(shape, change.tag, 'old' in change ? change.old : null, 'row' in change ? change.row : null),
      );
    } catch (error) {
      if (!(error instanceof CopyNeeded)) throw error;
      // What it has in this batch may now be inconsistent, and the copy makes it moot. Mere events are still owed.
      const { steps } = this.routes.batch;
      if (changes) steps.splice(steps.indexOf(step), 1);
      this.routes.retire(route, stalenessOf(error));
    }
  }
}
