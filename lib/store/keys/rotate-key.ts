import { drizzle } from 'drizzle-orm/node-postgres';
import pg from 'pg';
import { decryptSecret, encryptSecret, isKeyOf, SEALED_PATTERN } from '@/lib/host/secrets';
import { TAILRACE } from '@/lib/model/access/actor';
import { formatCountOf } from '@/lib/model/format';
import { insertAuditEntry } from '../audit/entries';
import { connectToStore } from '../client-config';
import { STORE_SCHEMA } from '../schema/columns';
import { describeError, StoreError } from '../store-error';
import { KEY_LOCK, refuseWrongKey } from './key-check';

/** Long enough for the connections of a process that has just ended to go. */
const LOCK_WAIT = '2s';
const LOCK_NOT_AVAILABLE = '55P03';

/** Every column but those of booleans, numbers, times and intervals. Names come quoted. */
const COLUMNS_SQL = `
  select attrelid::regclass::text as table, quote_ident(attname) as column, format_type(atttypid, atttypmod) as type
  from pg_attribute join pg_class c on c.oid = attrelid join pg_type t on t.oid = atttypid
  where relnamespace = '${STORE_SCHEMA}'::regnamespace and relkind = 'r' and attnum > 0 and attgenerated = ''
    and typcategory not in ('B', 'N', 'D', 'T')
  order by 1, attnum`;

interface Keys {
  oldKey: string;
  newKey: string;
}

export interface Rotation extends Keys {
  databaseUrl: string;
  /** These two run while no other process can use the store's secrets, just before and after the commit. */
  beforeCommit: () => void;
  afterCommit: () => void;
}

async function lockOthersOut(client: pg.Client): Promise<void> {
  try {
    await client.query(`set lock_timeout = '${LOCK_WAIT}'; select pg_advisory_lock(${KEY_LOCK})`);
  } catch (error) {
    if (!(error instanceof pg.DatabaseError && error.code === LOCK_NOT_AVAILABLE)) throw error;
    const { rows } = await client.query<{ host: string }>(`
      select distinct host(client_addr) as host from pg_locks join pg_stat_activity using (pid)
      where locktype = 'advisory' and datname = current_database() and client_addr is not null order by 1`);
    const from = rows.length > 0 ? `, from ${rows.map(({ host }) => host).join(', ')}` : '';
    throw new StoreError(
      `Tailrace is using this state store${from}. Stop every dashboard and runner first. Nothing was changed.`,
    );
  }
}

/**
 * Secrets are found by what they are, and not from a list of columns that could miss one: a secret is any text in the
 * store, alone or inside JSON or an array, that the old key opens. The cipher authenticates, so nothing else does.
 */
async function resealAll(client: pg.Client, { oldKey, newKey }: Keys): Promise<number> {
  const { rows: columns } = await client.query<Record<'table' | 'column' | 'type', string>>(COLUMNS_SQL);
  let count = 0;
  for (const { table, column, type } of columns) {
    const { rows } = await client.query<{ sealed: string }>(
      `select distinct (regexp_matches(${column}::text, $1, 'g'))[1] as sealed from ${table}`,
      [SEALED_PATTERN],
    );
    for (const { sealed } of rows.filter(({ sealed }) => isKeyOf(sealed, oldKey))) {
      await client.query(
        `update ${table} set ${column} = replace(${column}::text, $1, $2)::${type} where strpos(${column}::text, $1) > 0`,
        [sealed, encryptSecret(decryptSecret(sealed, oldKey), newKey)],
      );
      count++;
    }
  }
  // The key check is sealed like a secret, but is nobody's.
  return count - 1;
}

/** Moves all secrets and the key check in one transaction, and returns the number of secrets. */
export async function rotateStoreKey(rotation: Rotation): Promise<number> {
  const client = await connectToStore(rotation.databaseUrl);
  try {
    await lockOthersOut(client);
    await refuseWrongKey(client, rotation.oldKey);
    // The old key is given up once the commit has returned, so the commit must be on disk whatever the server's default.
    await client.query('begin; set local synchronous_commit = on');
    const count = await resealAll(client, rotation);
    await insertAuditEntry(drizzle(client, { casing: 'snake_case' }), {
      actor: TAILRACE,
      action: 'installation.rotate_key',
      subject: null,
      message: `Moved ${formatCountOf(count, 'secret')} to a new key, as asked on the command line.`,
      changes: [],
      isConfirmed: true,
    });
    rotation.beforeCommit();
    await client.query('commit');
    rotation.afterCommit();
    return count;
  } catch (error) {
    if (error instanceof StoreError) throw error;
    throw new StoreError(`The rotation was cut short: ${describeError(error)}. No secret is lost. Run it again.`);
  } finally {
    await client.end();
  }
}
