import { randomUUID } from 'node:crypto';
import type pg from 'pg';
import { CopyNeeded, type NetChanges } from '@/lib/engine/contract/destination';
import type { TableName } from '@/lib/model/table-name';
import { keyIndexes, type TableShape } from '@/lib/model/table-shape';
import { quoteTable } from '@/lib/postgres/identifiers';
import { encodeCopyText } from '@/lib/postgres/protocol/copy-text';
import { encodeTextArrays } from '@/lib/postgres/protocol/text-arrays';
import { columnKinds, hasUnchanged, type Tuple } from '@/lib/postgres/protocol/tuple';
import type { StoredColumn } from './column-types';
import { copyIn } from './copy-in';
import { rowStatements, type RowStatements } from './row-statements';

/** Below this, COPY's extra round trip costs more than its faster inserts save. */
const COPY_FROM_ROWS = 200;

type Ordinals = pg.QueryResult<{ ordinal: number }>;

/** Applies net changes to one table of one shape, over one connection. */
export class TableApplier {
  private readonly statements: RowStatements;
  private readonly statementPrefix = randomUUID();
  private readonly columns: number[];
  private readonly key: number[];

  constructor(
    private readonly client: pg.Client,
    private readonly target: TableName,
    readonly shape: TableShape,
    stored: Map<string, StoredColumn>,
  ) {
    this.statements = rowStatements(target, shape, stored);
    this.columns = shape.columns.map((_, index) => index);
    this.key = keyIndexes(shape);
  }

  /** Returns the incomplete rows that it found nothing to complete from. */
  async apply({ truncated, deletes, moves, updates, inserts }: NetChanges): Promise<Tuple[]> {
    // TRUNCATE would wait for every reader, and show one with an older snapshot no rows at all.
    if (truncated) await this.client.query(`delete from ${quoteTable(this.target)}`);
    if (deletes.length > 0) await this.delete(deletes);
    const unmoved = moves.length > 0 ? await this.move(moves) : [];
    const absent = updates.length > 0 ? await this.update(updates) : [];
    const toInsert = inserts.concat(absent.filter((row) => !hasUnchanged(row)));
    if (toInsert.length > 0) await this.insert(toInsert);
    return unmoved.concat(absent.filter(hasUnchanged));
  }

  private run(statement: keyof RowStatements, values: unknown[]): Promise<Ordinals> {
    return this.client.query({
      name: `${this.statementPrefix} ${statement}`,
      text: this.statements[statement],
      values,
    });
  }

  private async delete(rows: Tuple[]): Promise<void> {
    if (this.key.length > 0) {
      await this.run('delete', encodeTextArrays(rows, this.key));
      return;
    }
    if (this.columns.length === 0) throw new CopyNeeded('Rows were deleted from it, and it has no columns.');
    await this.client.query('set local enable_hashjoin = on; set local enable_nestloop = off');
    await this.run('deleteEqual', encodeTextArrays(rows, this.columns));
    await this.client.query('set local enable_hashjoin = off; set local enable_nestloop = on');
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

  /** Returns the rows that were not there to update. */
  private async update(rows: Tuple[]): Promise<Tuple[]> {
    const values = encodeTextArrays(rows, this.columns);
    const { rowCount } = rows.some(hasUnchanged)
      ? await this.run('updateKeeping', [...values, rows.map(columnKinds)])
      : await this.run('update', values);
    if (rowCount === rows.length) return [];
    const missing = await this.run('findMissing', encodeTextArrays(rows, this.key));
    return missing.rows.flatMap(({ ordinal }) => rows[ordinal - 1] ?? []);
  }

  private async insert(rows: Tuple[]): Promise<void> {
    const byCopy = this.columns.length === 0 || (rows.length >= COPY_FROM_ROWS && !this.shape.insertsMayCollide);
    if (byCopy) await copyIn(this.client, this.statements.copy, encodeCopyText(rows));
    else await this.run('insert', encodeTextArrays(rows, this.columns));
  }
}
