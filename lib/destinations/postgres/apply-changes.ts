import type pg from 'pg';
import { CopyNeeded, type NetChanges } from '@/lib/engine/contract/destination';
import type { TableName } from '@/lib/model/table-name';
import { keyIndexes, type TableShape } from '@/lib/model/table-shape';
import { quoteTable } from '@/lib/postgres/identifiers';
import { encodeCopyText } from '@/lib/postgres/protocol/copy-text';
import { encodeTextArrays } from '@/lib/postgres/protocol/text-arrays';
import { columnKinds, hasUnchanged, type Tuple } from '@/lib/postgres/protocol/tuple';
import { readStoredColumns } from './column-types';
import { copyIn } from './copy-in';
import { confirmClaim } from './ownership';
import { rowStatements, type RowStatements } from './row-statements';

/** Below this, COPY's extra round trip costs more than its faster inserts save. */
const COPY_FROM_ROWS = 200;

type Ordinals = pg.QueryResult<{ ordinal: number }>;

/** Applies net changes to one table of one shape, over one connection. */
export class TableApplier {
  private readonly columns: number[];
  private readonly key: number[];

  private constructor(
    private readonly client: pg.Client,
    private readonly target: TableName,
    readonly shape: TableShape,
    private readonly statements: RowStatements,
    /** Without one, its statements are planned each time instead of being kept. */
    private readonly preparedAs: string | undefined,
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
    const statements = rowStatements(target, oid, shape, await readStoredColumns(client, target));
    return new TableApplier(client, target, shape, statements, preparedAs);
  }

  /** Returns the incomplete rows that it found nothing to complete from. */
  async apply({ truncated, deletes, moves, updates, inserts }: NetChanges): Promise<Tuple[]> {
    // TRUNCATE would wait for every reader, and show one with an older snapshot no rows at all.
    if (truncated) await this.client.query(`delete from ${quoteTable(this.target)}`);
    const deleted = deletes.length > 0 ? await this.delete(deletes) : 0;
    const unmoved = moves.length > 0 ? await this.move(moves) : [];
    const absent = updates.length > 0 ? await this.update(updates) : { count: 0, rows: [] };
    const toInsert = inserts.concat(absent.rows.filter((row) => !hasUnchanged(row)));
    const byCopy = this.columns.length === 0 || (toInsert.length >= COPY_FROM_ROWS && !this.shape.insertsMayCollide);
    const inserted = toInsert.length > 0 ? await this.insert(toInsert, byCopy) : 0;

    // The prepared statements fall short on a table that has taken the place of ours; the others would not notice.
    const fellShort = deleted < deletes.length || unmoved.length + absent.count > 0 || inserted < toInsert.length;
    if (fellShort || truncated || byCopy) await confirmClaim(this.client, this.target);
    return unmoved.concat(absent.rows.filter(hasUnchanged));
  }

  private run(statement: keyof RowStatements, values: unknown[]): Promise<Ordinals> {
    const name = this.preparedAs && `${this.preparedAs} ${statement}`;
    return this.client.query({ name, text: this.statements[statement], values });
  }

  private async delete(rows: Tuple[]): Promise<number> {
    if (this.key.length > 0) return (await this.run('delete', encodeTextArrays(rows, this.key))).rowCount ?? 0;
    if (this.columns.length === 0) throw new CopyNeeded('Rows were deleted from it, and it has no columns.');
    await this.client.query('set local enable_hashjoin = on; set local enable_nestloop = off');
    const { rowCount } = await this.run('deleteEqual', encodeTextArrays(rows, this.columns));
    await this.client.query('set local enable_hashjoin = off; set local enable_nestloop = on');
    return rowCount ?? 0;
  }

  private async move(moves: NetChanges['moves']): Promise<Tuple[]> {
    const rows = moves.map(({ row }) => row);
    const oldKeys = encodeTextArrays(
      moves.map(({ old }) => old),
      this.key,
    );
    const found = await this.run('move', [...encodeTextArrays(rows, this.columns), rows.map(columnKinds), ...oldKeys]);
    const moved = new Set(found.rows.map(({ ordinal }) => ordinal - 1));
    return rows.filter((_, index) => !moved.has(index));
  }

  /** Says how many rows were not updated, and which were not there. A user's trigger can skip one that is. */
  private async update(rows: Tuple[]): Promise<{ count: number; rows: Tuple[] }> {
    const values = encodeTextArrays(rows, this.columns);
    const { rowCount } = rows.some(hasUnchanged)
      ? await this.run('updateKeeping', [...values, rows.map(columnKinds)])
      : await this.run('update', values);
    const count = rows.length - (rowCount ?? 0);
    if (count === 0) return { count, rows: [] };
    const missing = await this.run('findMissing', encodeTextArrays(rows, this.key));
    return { count, rows: missing.rows.flatMap(({ ordinal }) => rows[ordinal - 1] ?? []) };
  }

  private async insert(rows: Tuple[], byCopy: boolean): Promise<number> {
    if (!byCopy) return (await this.run('insert', encodeTextArrays(rows, this.columns))).rowCount ?? 0;
    await copyIn(this.client, this.statements.copy, encodeCopyText(rows));
    return rows.length;
  }
}
