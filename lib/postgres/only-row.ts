import type pg from 'pg';

/** For a query that always answers with one row. */
export function onlyRow<Row extends pg.QueryResultRow>({ rows: [row] }: pg.QueryResult<Row>): Row {
  if (row === undefined) throw new TypeError('A query that should have one row had none');
  return row;
}
