import type pg from 'pg';
import type { NetChanges } from '@/lib/engine/contract/changes';
import { CopyNeeded, keyWasShared } from '@/lib/engine/contract/errors';
import { keyIndexes, type TableShape } from '@/lib/model/tables/table-shape';
import { quoteLiteral } from '@/lib/postgres/identifiers';
import { toBinaryArray, type BinaryType } from '@/lib/postgres/protocol/binary-arrays';
import { encodeCopyText } from '@/lib/postgres/protocol/copy-text';
import { encodeTextArrays } from '@/lib/postgres/protocol/text-arrays';
import { columnKinds, hasUnchanged, type Tuple } from '@/lib/postgres/protocol/tuple';
import { isMoneyAsNumber, markSql } from './column-values';
import { copyInAtOnce } from './copy-in';
import { allInTransaction } from './errors';
import { denseRange, inKeyOrder } from './key-order';
import { binaryTypes, rowStatements, type RowStatements } from './row-statements';
import { sparingUsersRows, type Writes } from './side-effects';
import { rowsOf } from './stored-table';
import { mayChangePartition, usersColumns, type TargetTable } from './target-table';
import type { Transaction } from './transaction';
import type { RowFinder } from './upkeep/row-finder';
import { DROPPED } from './users-migrations';

/** Below this, setting a COPY up costs more than its faster inserts save. */
const COPY_FROM_ROWS = 200;
/** The destination works on one piece of a large update or delete while the next is being encoded. */
const ROWS_PER_PIECE = 2500;
/** From this many neighbouring keys on, one scan of their range beats a look-up for each. */
const RANGE_FROM_ROWS = 200;

type Ordinals = pg.QueryResult<{ ordinal: number }>;

interface Shortfall {
  /** How many rows a statement did not write. */
  count: number;
  /** Those of them that are not there. */
  absent: Tuple[];
}

const NONE: Shortfall = { count: 0, absent: [] };

const shortfall = (rows: Tuple[], { rowCount }: Ordinals): Shortfall => ({
  count: rows.length - (rowCount ?? 0),
  absent: [],
});

/** A delete before the updates and an insert after them is quicker than a move, and the order that suits unique indexes. */
function withFewestMoves(changes: NetChanges): NetChanges {
  const whole = changes.moves.filter(({ row }) => !hasUnchanged(row));
  if (whole.length === 0) return changes;
  return {
    ...changes,
    deletes: changes.deletes.concat(whole.map(({ old }) => old)),
    moves: changes.moves.filter(({ row }) => hasUnchanged(row)),
    inserts: changes.inserts.concat(whole.map(({ row }) => row)),
  };
}

/**
 * Applies net changes to one table of one shape, over a pipelined connection. Each method sends its statements before
 * it first waits, so they run in the order of the calls and share one round trip.
 */
export class TableApplier {
  /** Whether a user's unique index, foreign key or trigger may mind how changes are ordered and grouped. */
  private readonly mindsOrder: boolean;
  /** Whether a foreign key or a trigger fires, and so may mind what has been written to other tables. */
  readonly hasEffects: boolean;
  private readonly client: pg.Client;
  private readonly columns: number[];
  private readonly key: number[];
  private readonly statements: RowStatements;
  private readonly binaryTypes: (BinaryType | undefined)[];
  /** Whether a column outside the key is one that no UPDATE can set. */
  private readonly hasInsertOnlyValues: boolean;
  /** Whether deleting a row and inserting it again loses something of a user's: values in their columns, or rows that refer to it. */
  private readonly hasUsersData: boolean;
  /** COPY can neither convert a value nor write over a row. */
  private readonly mayCopy: boolean;

  constructor(
    private readonly transaction: Transaction,
    readonly target: TargetTable,
    readonly shape: TableShape,
    /** Without one, its statements are planned each time instead of being kept. */
    private readonly preparedAs: string | undefined,
    /** Throws unless the target is still there, and still the pipeline's. */
    private readonly confirmTarget: () => Promise<void>,
  ) {
    this.mindsOrder = target.rules.some(({ fires }) => fires);
    this.hasEffects = target.rules.some(({ fires, kind }) => fires && kind !== 'unique index');
    this.client = transaction.client;
    this.columns = shape.columns.map((_, index) => index);
    this.key = keyIndexes(shape);
    this.statements = rowStatements(target, shape);
    this.binaryTypes = binaryTypes(shape, target.columns);
    this.hasInsertOnlyValues = shape.columns.some(
      ({ name, attnum }) => target.columns.get(name)?.isInsertOnly && !shape.key.includes(attnum),
    );
    this.hasUsersData =
      usersColumns(target, shape).length > 0 || Boolean(target.suspect?.cascades.some((one) => one.endangersUsersRows));
    this.mayCopy =
      !shape.insertsMayCollide &&
      shape.columns.every(({ name }) => name !== DROPPED) &&
      !shape.columns.some((column) => isMoneyAsNumber(column, target.columns.get(column.name)?.sql ?? ''));
  }

  /**
   * Returns the incomplete rows that it found nothing to complete from. A user's unique index is checked row by row, and
   * refuses an update in which rows trade values. With `reinserts`, all are deleted before any is inserted again.
   */
  async apply(changes: NetChanges, finder: RowFinder | undefined, reinserts: boolean): Promise<Tuple[]> {
    const fewest = this.hasUsersData ? changes : withFewestMoves(changes);
    const { rowsWithNewKeys, truncated, deletes, moves, updates, inserts, mayLackRows } = reinserts
      ? { ...fewest, moves: fewest.moves.concat(fewest.updates.map((row) => ({ old: row, row }))), updates: [] }
      : fewest;
    if (rowsWithNewKeys.length > 0) await this.assertKeysFree(rowsWithNewKeys);
    // ON CONFLICT would leave the stored row's identity as it is, while an update notices that it differs.
    const insertsAsUpdates = this.hasInsertOnlyValues && this.shape.insertsMayCollide;
    const shortfalls = await allInTransaction([
      ...(truncated ? [this.deleteAll(changes.truncatedAt)] : []),
      ...(this.key.length > 0
        ? this.inPieces(deletes).map((rows) => this.delete(rows))
        : [this.deleteEqual(deletes, mayLackRows, inserts.length > 0, finder)]),
      this.move(moves),
      ...this.inPieces(insertsAsUpdates ? updates.concat(inserts) : updates).map((rows) => this.update(rows)),
      this.insert(insertsAsUpdates ? [] : inserts),
    ]);
    // The prepared statements fall short on a table that has taken the place of ours.
    if (shortfalls.some(({ count }) => count > 0)) await this.confirmTarget();
    const absent = shortfalls.flatMap((one) => one.absent);
    const whole = absent.filter((row) => !hasUnchanged(row));
    if ((await this.insert(whole)).count > 0) await this.confirmTarget();
    if (changes.marks?.length) await this.confirmed(this.mark(changes.marks));
    return absent.filter(hasUnchanged);
  }

  private async assertKeysFree(rows: Tuple[]): Promise<void> {
    const { rowCount } = await this.run('findMissing', encodeTextArrays(rows, this.key));
    if (rowCount === rows.length) return;
    await this.confirmTarget();
    throw keyWasShared();
  }

  private inPieces(rows: Tuple[]): Tuple[][] {
    const [leading] = this.key;
    if (this.mindsOrder || leading === undefined || this.target.lookup === 'scan') return rows.length > 0 ? [rows] : [];
    const ordered = inKeyOrder(rows, leading);
    return Array.from({ length: Math.ceil(rows.length / ROWS_PER_PIECE) }, (_, index) =>
      ordered.slice(index * ROWS_PER_PIECE, (index + 1) * ROWS_PER_PIECE),
    );
  }

  private run(statement: keyof RowStatements, values: unknown[]): Promise<Ordinals> {
    return this.target.lookup === 'scan' ? this.runHashed(statement, values) : this.send(statement, values);
  }

  private send(statement: keyof RowStatements, values: unknown[], finder?: RowFinder): Promise<Ordinals> {
    // Indexes come and go, so a statement that goes by one is not kept.
    if (finder) return this.client.query(rowStatements(this.target, this.shape, finder)[statement], values);
    const name = this.preparedAs && `${this.preparedAs} ${statement}`;
    return this.client.query({ name, text: this.statements[statement], values });
  }

  private async runHashed(statement: keyof RowStatements, values: unknown[], finder?: RowFinder): Promise<Ordinals> {
    const [, result] = await allInTransaction([
      this.client.query('set local enable_hashjoin = on; set local enable_nestloop = off'),
      this.send(statement, values, finder),
      this.client.query('set local enable_hashjoin = off; set local enable_nestloop = on'),
    ] as const);
    return result;
  }

  private get account(): Writes {
    return this.transaction.ledger.accountOf(this.target.oid);
  }

  private sparing<Result>(send: () => Promise<Result>): Promise<Result> {
    return sparingUsersRows(this.client, this.target.suspect, send);
  }

  /** For a statement that would not notice if another table had taken the place of ours. */
  private async confirmed(statement: Promise<unknown>): Promise<Shortfall> {
    await allInTransaction([statement, this.confirmTarget()]);
    return NONE;
  }

  /** TRUNCATE would wait for every reader, and show one with an older snapshot no rows at all. */
  private deleteAll(markAt: string | undefined): Promise<Shortfall> {
    const sql = markAt ? markSql(this.target, quoteLiteral(markAt)) : `delete from ${rowsOf(this.target)}`;
    const deleted = this.sparing(() => this.client.query(sql));
    this.transaction.ledger.settle(this.target.oid);
    return this.confirmed(deleted);
  }

  private async delete(rows: Tuple[]): Promise<Shortfall> {
    this.account.deleted += rows.length;
    return shortfall(rows, await this.run('delete', encodeTextArrays(rows, this.key)));
  }

  private mark(rows: Tuple[]): Promise<Ordinals> {
    this.account.stored += rows.length;
    return this.run('mark', encodeTextArrays(rows, [...this.key, this.columns.length - 1]));
  }

  /** With no key, an update is a delete and an insert, so `mayBeUpdates` says that some of the rows may live on. */
  private async deleteEqual(
    rows: Tuple[],
    mayLackRows: boolean,
    mayBeUpdates: boolean,
    finder: RowFinder | undefined,
  ): Promise<Shortfall> {
    if (rows.length === 0) return NONE;
    if (this.columns.length === 0) throw new CopyNeeded('Rows were deleted from it, and it has no columns.');
    this.account.deleted += rows.length;
    const send = (): Promise<Ordinals> => this.runHashed('deleteEqual', encodeTextArrays(rows, this.columns), finder);
    const missed = shortfall(rows, await (mayBeUpdates ? this.sparing(send) : send()));
    // The row may be here with other values, and would stay for good. But a user's cascade may have removed it first.
    if (missed.count > 0 && !mayLackRows && !this.transaction.ledger.mayHaveReached(this.target.oid))
      throw new CopyNeeded('A row that was changed or deleted is not in the destination as the source had it.');
    return missed;
  }

  private async move(moves: NetChanges['moves']): Promise<Shortfall> {
    if (moves.length === 0) return NONE;
    const rows = moves.map(({ row }) => row);
    const oldKeys = encodeTextArrays(
      moves.map(({ old }) => old),
      this.key,
    );
    const { account } = this;
    const values = [...encodeTextArrays(rows, this.columns), rows.map(columnKinds), ...oldKeys];
    const found = await this.sparing(() => this.run('move', values));
    account.deleted += found.rows.length;
    account.stored += found.rows.length;
    const moved = new Set(found.rows.map(({ ordinal }) => ordinal - 1));
    return { ...shortfall(rows, found), absent: rows.filter((_, index) => !moved.has(index)) };
  }

  private async update(rows: Tuple[]): Promise<Shortfall> {
    const { account } = this;
    const values = encodeTextArrays(rows, this.columns);
    const updated = await (rows.some(hasUnchanged)
      ? this.run('updateKeeping', [...values, rows.map(columnKinds)])
      : (this.updateRange(rows, values) ?? this.run('update', values)));
    const { count } = shortfall(rows, updated);
    account.stored += rows.length - count;
    // A row that a cascade took is about to be inserted again, which is as good as an update unless it had more to it.
    if (!this.hasUsersData) account.deleted += count;
    if (mayChangePartition(this.target)) account.deleted += rows.length - count;
    if (count === 0) return NONE;
    const missing = await (this.hasInsertOnlyValues
      ? this.run('findNotUpdated', values)
      : this.run('findMissing', encodeTextArrays(rows, this.key)));
    const absent = missing.rows.flatMap(({ ordinal }) => rows[ordinal - 1] ?? []);
    return this.hasInsertOnlyValues ? this.move(absent.map((row) => ({ old: row, row }))) : { count, absent };
  }

  /** Undefined where the rows do not suit it. */
  private updateRange(rows: Tuple[], texts: Buffer[]): Promise<Ordinals> | undefined {
    const [keyIndex = -1, ...otherKeys] = this.key;
    if (rows.length < RANGE_FROM_ROWS || this.mindsOrder || otherKeys.length > 0 || !this.binaryTypes[keyIndex])
      return undefined;
    const range = denseRange(rows, keyIndex);
    if (!range) return undefined;
    const values = texts.map((text, index) => {
      const type = this.binaryTypes[index];
      return type ? toBinaryArray(text, type) : text;
    });
    return values.includes(undefined) ? undefined : this.runHashed('updateRange', [...values, ...range]);
  }

  private async insert(rows: Tuple[]): Promise<Shortfall> {
    if (rows.length === 0) return NONE;
    this.account.stored += rows.length;
    if (this.columns.length === 0 || (rows.length >= COPY_FROM_ROWS && this.mayCopy)) {
      return this.confirmed(copyInAtOnce(this.client, this.statements.copy, encodeCopyText(rows)));
    }
    return shortfall(rows, await this.run('insert', encodeTextArrays(rows, this.columns)));
  }
}
