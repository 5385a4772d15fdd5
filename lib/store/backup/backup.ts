import pg from 'pg';
import { connectToStore } from '../client-config';
import { readKeyCheck } from '../keys/key-check';
import { readIfPresent } from '../read-if-present';
import { StoreError } from '../store-error';
import { writeBackupFile, type BackupBatch } from './backup-file';

const ROWS_PER_BATCH = 2000;

/** Each comes after those that it refers to. */
const TABLES_SQL = `
  with recursive chain (oid, depth) as (
    select oid, 0 from pg_class where relnamespace = 'tailrace'::regnamespace and relkind = 'r'
    union
    select conrelid, depth + 1 from chain join pg_constraint on confrelid = chain.oid and conrelid <> confrelid
  )
  select relname as table from chain join pg_class using (oid)
  where relnamespace = 'tailrace'::regnamespace group by relname order by max(depth), relname`;

async function* readBatches(client: pg.Client): AsyncGenerator<BackupBatch> {
  for (const { table } of (await client.query<{ table: string }>(TABLES_SQL)).rows) {
    await client.query(
      `declare reading cursor for select (t.*)::text as row from tailrace.${pg.escapeIdentifier(table)} t`,
    );
    for (;;) {
      const { rows } = await client.query<{ row: string }>(`fetch ${ROWS_PER_BATCH} from reading`);
      if (rows.length === 0) break;
      yield { table, rows: rows.map(({ row }) => row) };
    }
    await client.query('close reading');
  }
}

/** Writes one snapshot of the store, whichever release it is from. Its secrets stay encrypted; it returns their key's check. */
export async function backUpStore(databaseUrl: string, file: string): Promise<string> {
  const client = await connectToStore(databaseUrl);
  try {
    await client.query(`begin isolation level repeatable read read only;
      set local extra_float_digits = 3; set local intervalstyle = postgres`);
    const migration = Number(await readIfPresent(client, 'tailrace.migrations', 'max(created_at)'));
    const keyCheck = await readKeyCheck(client);
    if (keyCheck === undefined) throw new StoreError('The state store is empty: Tailrace has never run on it.');
    const header = { format: 'tailrace backup 1', madeAt: new Date().toISOString(), migration, keyCheck } as const;
    await writeBackupFile(file, header, readBatches(client));
    return keyCheck;
  } finally {
    await client.end();
  }
}
