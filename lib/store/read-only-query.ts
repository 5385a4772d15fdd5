import type pg from 'pg';
import { connectToStore } from './client-config';
import { describeError, StoreError } from './store-error';

export interface TextResult {
  columns: string[];
  typeOids: number[];
  /** Each value as Postgres prints it. */
  rows: (string | null)[][];
}

export async function runReadOnlyQuery(databaseUrl: string, text: string): Promise<TextResult> {
  const client = await connectToStore(databaseUrl, { statement_timeout: 30_000 });
  try {
    // After its first query a transaction can no longer be made writable.
    await client.query('begin read only; set local search_path = tailrace; select');
    // The extended protocol takes one statement, so the text cannot end the transaction and go on.
    const query: pg.QueryArrayConfig & { queryMode: 'extended' } = {
      text,
      rowMode: 'array',
      queryMode: 'extended',
      types: { getTypeParser: () => (value: string) => value },
    };
    const { fields, rows } = await client.query<(string | null)[]>(query);
    return { columns: fields.map(({ name }) => name), typeOids: fields.map(({ dataTypeID }) => dataTypeID), rows };
  } catch (error) {
    throw new StoreError(`The query failed: ${describeError(error)}`);
  } finally {
    await client.end();
  }
}
