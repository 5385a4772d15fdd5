import type pg from 'pg';
import { CopyNeeded, keyWasShared, type NetChanges } from '@/lib/engine/contract/destination';
import type { TableName } from '@/lib/model/table-name';
import { keyIndexes, type TableShape } from '@/lib/model/table-shape';
import { quoteTable } from '@/lib/postgres/identifiers';
import { toBinaryArray, type BinaryType } from '@/lib/postgres/protocol/binary-arrays';
import { encodeCopyText } from '@/lib/postgres/protocol/copy-text';
import { encodeTextArrays } from '@/lib/postgres/protocol/text-arrays';
import { columnKinds, hasUnchanged, type Tuple } from '@/lib/postgres/protocol/tuple';
import { readStoredColumns } from './column-types';
import { copyInAtOnce } from './copy-in';
import { allInTransaction } from './errors';
import { denseRange, hasUserRules, inKeyOrder } from './key-order';
import { confirmClaim } from './ownership';
import { binaryTypes, rowStatements, type RowStatements } from './row-statements';

/** Below this, setting a COPY up costs more than its faster inserts save. */
const COPY_FROM_ROWS = 200;
/** The destination works on one piece of a large update or delete while the next is being encoded. */
const ROWS_PER_PIECE = 2500;
/** From this many neighbouring keys on, one scan of their range beats a look-up for each. */
const RANGE_FROM_ROWS = 200;

type Ordinals = pg.QueryResult<{ ordinal: number }>;

interface Shortfall {
  /** How many rows a statement did not write. A user's trigger can skip one that is there. */
  count: number;
  /** Those of them that are not there. */
  absent: Tuple[];
}

const NONE: Shortfall = { count: 0, absent: [] };

const shortfall = (rows: Tuple[], { rowCount }: Ordinals): Shortfall => ({
  count: rows.length - (rowCount ?? 0),
  absent: [],
});

/**
 * Applies net changes to one table of one shape, over a pipelined connection. Each method sends its statements before
 * it first waits, so they run in the order of the calls and share one round trip.
 */
export class TableApplier {
  private readonly columns: number[];
  private readonly key: number[];

  private constructor(
    private readonly client: pg.Client,
    private readonly target: TableName,
    readonly shape: TableShape,
    private readonly statements: RowStatements,
    private readonly binaryTypes: (BinaryType | undefined)[],
    /** Without one, its statements are planned each time instead of being kept. */
    private readonly preparedAs: string | undefined,
    readonly hasUserRules: boolean,
  ) {
    this.columns = shape.columns.map((_, index) => index);
    this.key = keyIndexes(shape);
  }

  static async open(
    client: pg.Client,
    target: TableName,
    shape: TableShape,
    preparedAs?: string,
  ): Promise<TableApplier> {
    const oid = await confirmClaim(client, target);
    const [stored, hasRules] = await allInTransaction([
      readStoredColumns(client, target),
      hasUserRules(client, oid),
    ] as const);
    const statements = rowStatements(target, oid, shape, stored);
    return new TableApplier(client, target, shape, statements, binaryTypes(shape, stored), preparedAs, hasRules);
  }

  /** Returns the incomplete rows that it found nothing to complete from. */
  async apply({ keyTakers, truncated, deletes, moves, updates, inserts, mayLackRows }: NetChanges): Promise<Tuple[]> {
    if (keyTakers.length > 0) await this.assertKeysFree(keyTakers);
    const shortfalls = await allInTransaction([
      ...(truncated ? [this.deleteAll()] : []),
      ...(this.key.length > 0
        ? this.inPieces(deletes).map((rows) => this.delete(rows))
        : [this.deleteEqual(deletes, mayLackRows)]),
      this.move(moves),
      ...this.inPieces(updates).map((rows) => this.update(rows)),
      this.insert(inserts),
    ]);
    // The prepared statements fall short on a table that has taken the place of ours.
    if (shortfalls.some(({ count }) => count > 0)) await confirmClaim(this.client, this.target);
    const absent = shortfalls.flatMap((one) => one.absent);
    const whole = absent.filter((row) => !hasUnchanged(row));
    if ((await this.insert(whole)).count > 0) await confirmClaim(this.client, this.target);
    return absent.filter(hasUnchanged);
  }

  private async assertKeysFree(rows: Tuple[]): Promise<void> {
    const { rowCount } = await this.run('findMissing', encodeTextArrays(rows, this.key));
    if (rowCount === rows.length) return;
    await confirmClaim(this.client, this.target);
    throw keyWasShared();
  }

  private inPieces(rows: Tuple[]): Tuple[][] {
    const [leading] = this.key;
    if (this.hasUserRules || leading === undefined) return rows.length > 0 ? [rows] : [];
    const ordered = inKeyOrder(rows, leading);
    return Array.from({ length: Math.ceil(rows.length / ROWS_PER_PIECE) }, (_, index) =>
      ordered.slice(index * ROWS_PER_PIECE, (index + 1) * ROWS_PER_PIECE),
    );
  }

  private run(statement: keyof RowStatements, values: unknown[]): Promise<Ordinals> {
    const name = this.preparedAs && `${this.preparedAs} ${statement}`;
    return this.client.query({ name, text: this.statements[statement], values });
  }

  private async runHashed(statement: keyof RowStatements, values: unknown[]): Promise<Ordinals> {
    const [, result] = await allInTransaction([
      this.client.query('set local enable_hashjoin = on; set local enable_nestloop = off'),
      this.run(statement, values),
      this.client.query('set local enable_hashjoin = off; set local enable_nestloop = on'),
    ] as const);
    return result;
  }

  /** For a statement that would not notice if another table had taken the place of ours. */
  private async confirmed(statement: Promise<unknown>): Promise<Shortfall> {
    await allInTransaction([statement, confirmClaim(this.client, this.target)]);
    return NONE;
  }

  /** TRUNCATE would wait for every reader, and show one with an older snapshot no rows at all. */
  private deleteAll(): Promise<Shortfall> {
    return this.confirmed(this.client.query(`delete from ${quoteTable(this.target)}`));
  }

  private async delete(rows: Tuple[]): Promise<Shortfall> {
    return shortfall(rows, await this.run('delete', encodeTextArrays(rows, this.key)));
  }

  private async deleteEqual(rows: Tuple[], mayLackRows: boolean): Promise<Shortfall> {
    if (rows.length === 0) return NONE;
    if (this.columns.length === 0) throw new CopyNeeded('Rows were deleted from it, and it has no columns.');
    const missed = shortfall(rows, await this.runHashed('deleteEqual', encodeTextArrays(rows, this.columns)));
    // The row may be here with other values, and would stay for good.
    if (missed.count > 0 && !mayLackRows && !this.hasUserRules)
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
    const found = await this.run('move', [...encodeTextArrays(rows, this.columns), rows.map(columnKinds), ...oldKeys]);
    const moved = new Set(found.rows.map(({ ordinal }) => ordinal - 1));
    return { ...shortfall(rows, found), absent: rows.filter((_, index) => !moved.has(index)) };
  }

  private async update(rows: Tuple[]): Promise<Shortfall> {
    const values = encodeTextArrays(rows, this.columns);
    const updated = await (rows.some(hasUnchanged)
      ? this.run('updateKeeping', [...values, rows.map(columnKinds)])
      : (this.updateRange(rows, values) ?? this.run('update', values)));
    const { count } = shortfall(rows, updated);
    if (count === 0) return NONE;
    const missing = await this.run('findMissing', encodeTextArrays(rows, this.key));
    return { count, absent: missing.rows.flatMap(({ ordinal }) => rows[ordinal - 1] ?? []) };
  }

  /** Undefined where the rows do not suit it. */
  private updateRange(rows: Tuple[], texts: Buffer[]): Promise<Ordinals> | undefined {
    const [keyIndex = -1, ...otherKeys] = this.key;
    if (rows.length < RANGE_FROM_ROWS || this.hasUserRules || otherKeys.length > 0 || !this.binaryTypes[keyIndex])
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
    if (this.columns.length === 0 || (rows.length >= COPY_FROM_ROWS && !this.shape.insertsMayCollide)) {
      return this.confirmed(copyInAtOnce(this.client, this.statements.copy, encodeCopyText(rows)));
    }
    return shortfall(rows, await this.run('insert', encodeTextArrays(rows, this.columns)));
  }
}
