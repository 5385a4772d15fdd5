import { keyColumns, keyIndexes, type TableShape } from '@/lib/model/table-shape';
import { errorCode } from '@/lib/postgres/diagnose';
import { quoteLiteral, quoteNames, quoteTable } from '@/lib/postgres/identifiers';
import { buildTuple, readValues, type Tuple, type TupleValue } from '@/lib/postgres/protocol/tuple';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { CopyNeeded } from '../contract/destination';
import type { Source } from '../source';

/** The missing values are the large ones, so few rows are held at a time. */
const ROWS_PER_QUERY = 50;
const AS_TEXT = { getTypeParser: () => (text: string) => text };
const CHANGED_SINCE = [SQLSTATE.undefinedTable, SQLSTATE.undefinedColumn, SQLSTATE.undefinedFunction];

/**
 * Reads from the source the values that neither the stream nor the destination has.
 *
 * The source is ahead of the stream, so a row is taken only if it still agrees with every value that was sent. One
 * that does not has changed again, and is left out: that later change brings it whole, deletes it, or leads back here.
 * One that agrees may still be a later bearer of the key, so the row is read again when it moves to another.
 */
export async function* completeRows(
  source: Source,
  shape: TableShape,
  rows: Tuple[],
  xids: number[],
): AsyncGenerator<Tuple[]> {
  await source.waitUntilVisible(xids);
  const indexes = keyIndexes(shape);
  const keyOf = (values: TupleValue[]): string =>
    `(${indexes.map((index) => quoteLiteral(values[index] ?? '')).join(', ')})`;
  const select = `select ${quoteNames(shape.columns.map(({ name }) => name))} from ${shape.leaves ? '' : 'only'} ${quoteTable(shape)}
                  where (${quoteNames(keyColumns(shape).map(({ name }) => name))}) in`;

  for (let start = 0; start < rows.length; start += ROWS_PER_QUERY) {
    const sent = new Map(
      rows
        .slice(start, start + ROWS_PER_QUERY)
        .map(readValues)
        .map((values) => [keyOf(values), values]),
    );
    const text = `${select} (${[...sent.keys()].join(', ')})`;
    const found = await source.control
      .use(async (client) => {
        // The name could have passed to another table.
        const named = await client.query('select where $1::text::regclass = $2::oid', [quoteTable(shape), shape.oid]);
        return named.rowCount === 1
          ? client.query<TupleValue[]>({ text, rowMode: 'array', types: AS_TEXT })
          : undefined;
      })
      .catch((error: unknown) => {
        if (!CHANGED_SINCE.includes(errorCode(error) ?? '')) throw error;
      });
    if (!found)
      throw new CopyNeeded('A large value had to be read from the source, where the table has since changed.');
    const agrees = (values: TupleValue[]): boolean =>
      sent.get(keyOf(values))?.every((value, index) => value === undefined || value === values[index]) ?? false;
    yield found.rows.filter(agrees).map(buildTuple);
  }
}
