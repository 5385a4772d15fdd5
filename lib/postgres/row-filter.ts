import pg from 'pg';
import type { SourceColumn } from '@/lib/model/api/publications';
import { errorCode } from './diagnose';
import { quoteName } from './identifiers';
import { SQLSTATE } from './sqlstate';

/** The extended protocol takes one statement, whatever the text holds. */
export async function runOneStatement(client: pg.Client, text: string): Promise<void> {
  const query: pg.QueryConfig & { queryMode: string } = { text, queryMode: 'extended' };
  await client.query(query);
}

/** Whether Postgres objects to what a statement says, rather than being unable to run it just now. */
export function isComplaint(error: unknown): error is pg.DatabaseError {
  return error instanceof pg.DatabaseError && /^(42|22|0A|3F|54)/.test(error.code ?? '');
}

/** Over a made-up row, so that it needs no right on the table. PREPARE runs nothing. */
async function parseOver(client: pg.Client, filter: string, columns: SourceColumn[]): Promise<void> {
  const row = columns.map(({ name, type }) => `null::${type} as ${quoteName(name)}`).join(', ');
  await runOneStatement(client, `prepare row_filter as select from (select ${row}) as "the row" where (${filter})`);
  await client.query('deallocate row_filter');
}

/** The columns that a filter reads: those without which it does not parse. Throws Postgres's complaint about it. */
export async function readFilterColumns(client: pg.Client, filter: string, columns: SourceColumn[]): Promise<string[]> {
  const text = filter.toLowerCase();
  const mentioned = columns.filter(({ name }) => text.includes(name.toLowerCase().replaceAll('"', '""')));
  await parseOver(client, filter, mentioned);
  const read: string[] = [];
  for (const column of mentioned) {
    const others = mentioned.filter((other) => other !== column);
    await parseOver(client, filter, others).catch((error: unknown) => {
      if (errorCode(error) !== SQLSTATE.undefinedColumn) throw error;
      read.push(column.name);
    });
  }
  return read;
}
