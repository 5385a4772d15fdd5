import { readMigrationFiles, type MigrationMeta } from 'drizzle-orm/migrator';
import { drizzle } from 'drizzle-orm/node-postgres';
import pg from 'pg';
import { TAILRACE } from '@/lib/model/access/actor';
import { fieldChanges } from '@/lib/model/audit/field-changes';
import { insertAuditEntry } from '../audit/entries';
import { connectToStore } from '../client-config';
import { lockSchema } from '../migrate';
import { endRestoredCutovers } from '../moves/restored-cutovers';
import { NAMING } from '../store';
import { describeError, StoreError } from '../store-error';
import { readBackupBatches, readBackupHeader } from './backup-file';

export interface Restoration {
  databaseUrl: string;
  migrationsFolder: string;
  file: string;
  /** The store may have been used since the backup was made, so what the backup asks for may have been withdrawn. */
  mayBeOutdated: boolean;
  /** Leaves tokens, sessions and support links working. Only for a backup that was made a moment ago, of a stopped store. */
  keepsAccess?: boolean;
  /** Lets any runner take a DuckDB pipeline, whichever data folder the backup knew to have its files. */
  forgetsDuckdbHomes: boolean;
}

// Positions are at the destinations, so an old store cannot lose or repeat a change. One that is kept here is found to be
// behind its slot, which then counts as lost. But an old store could run a pipeline that has since been deleted or
// narrowed, or replace a table on a consent long spent.
const SET_ASIDE_OLD_WISHES = `
  insert into tailrace.activity (pipeline_id, kind, summary)
    select id, 'stop', 'Stopped the pipeline, as it was restored from a backup.' from tailrace.pipelines where wanted = 'running';
  update tailrace.pipelines set wanted = 'stopped', replaceable_tables = '[]';
  -- One that had never run may have run since, and then has slots to drop when it is deleted.
  update tailrace.pipeline_status set has_process = false, state = 'stopped', epoch = greatest(epoch, 1);
  delete from tailrace.verifications where state = 'running';
  -- A channel that had yet to hear of an alert is told afresh, if that still fires.
  update tailrace.alerts set tracked = jsonb_set(tracked, '{told}', (tracked -> 'told') - array(
    select channel_id from tailrace.alert_deliveries where state in ('pending', 'silenced') and alert ->> 'key' = alerts.key));
  delete from tailrace.alert_deliveries where state in ('pending', 'silenced')`;

// Revoking leaves no trace in an earlier backup, so any of these may have been revoked, or signed out, since.
const SUSPEND_ACCESS = `
  update tailrace.tokens set needs_confirmation = true;
  update tailrace.shares set needs_confirmation = true;
  delete from tailrace.sessions`;

/** The schema as the backup's release had it. Drizzle's migrator cannot stop at a given migration, or share a transaction. */
async function createSchema(client: pg.Client, migrations: MigrationMeta[]): Promise<void> {
  const { rowCount } = await client.query(`select from pg_class where relnamespace = to_regnamespace('tailrace')`);
  if (rowCount !== 0) {
    throw new StoreError('There is a state store here already. Restore into a new data folder, or an empty database.');
  }
  await client.query(`create schema if not exists tailrace;
    create table tailrace.migrations (id serial primary key, hash text not null, created_at bigint)`);
  for (const statement of migrations.flatMap(({ sql }) => sql)) await client.query(statement);
}

/** In the restore's own transaction, so that no kill can leave a store whose tokens have yet to be suspended. */
async function applyLaterMigrations(client: pg.Client, migrations: MigrationMeta[]): Promise<void> {
  for (const { sql, hash, folderMillis } of migrations) {
    for (const statement of sql) await client.query(statement);
    await client.query('insert into tailrace.migrations (hash, created_at) values ($1, $2)', [hash, folderMillis]);
  }
}

async function insertRows(client: pg.Client, table: string, rows: string[]): Promise<void> {
  const name = `tailrace.${pg.escapeIdentifier(table)}`;
  const stored = await client.query<{ attname: string }>(
    `select attname from pg_attribute where attrelid = $1::regclass and attnum > 0 and not attisdropped and attgenerated = ''`,
    [name],
  );
  const columns = stored.rows.map(({ attname }) => pg.escapeIdentifier(attname)).join(', ');
  await client.query(
    `insert into ${name} (${columns}) overriding system value select ${columns} from unnest($1::${name}[])`,
    [rows],
  );
}

async function advanceSequences(client: pg.Client): Promise<void> {
  const { rows } = await client.query<{ statement: string }>(`
    select format('select setval(%L, max(%I)) from %s', sequence, attname, attrelid::regclass) as statement
    from pg_class c join pg_attribute on attrelid = c.oid and attnum > 0 and not attisdropped,
      pg_get_serial_sequence(attrelid::regclass::text, attname) sequence
    where relnamespace = 'tailrace'::regnamespace and relkind = 'r' and sequence is not null`);
  for (const { statement } of rows) await client.query(statement);
}

/** The log was restored with the rest, so this entry is what explains the gap in it. */
async function recordRestore(client: pg.Client, restoration: Restoration, madeAt: string): Promise<void> {
  const { keepsAccess, mayBeOutdated, forgetsDuckdbHomes } = restoration;
  const entry = keepsAccess
    ? {
        action: 'installation.upgrade_store',
        message: 'Moved the state store to another Postgres server, by a command.',
        changes: [],
      }
    : {
        action: 'installation.restore',
        message: 'Restored a backup, by a command. Changes made after that backup are not listed.',
        changes: fieldChanges({}, { backupMadeAt: madeAt, stopsPipelines: mayBeOutdated, forgetsDuckdbHomes }),
      };
  await insertAuditEntry(drizzle(client, NAMING), { ...entry, actor: TAILRACE, subject: null, isConfirmed: true });
}

/** Fills an empty store and brings it up to date, in one transaction. */
export async function restoreStore(restoration: Restoration): Promise<void> {
  const { databaseUrl, migrationsFolder, file, mayBeOutdated, keepsAccess, forgetsDuckdbHomes } = restoration;
  const { migration, madeAt } = await readBackupHeader(file);
  const known = readMigrationFiles({ migrationsFolder });
  const migrations = known.filter(({ folderMillis }) => folderMillis <= migration);
  if (migrations.at(-1)?.folderMillis !== migration) {
    throw new StoreError('The backup is from a newer release of Tailrace. Upgrade this one. Nothing was restored.');
  }
  const client = await connectToStore(databaseUrl);
  try {
    await lockSchema(client);
    await client.query('begin');
    await createSchema(client, migrations);
    for await (const { table, rows } of readBackupBatches(file)) await insertRows(client, table, rows);
    await advanceSequences(client);
    await applyLaterMigrations(client, known.slice(migrations.length));
    if (!keepsAccess) await client.query(SUSPEND_ACCESS);
    await endRestoredCutovers(drizzle(client, NAMING), mayBeOutdated);
    if (mayBeOutdated) await client.query(SET_ASIDE_OLD_WISHES);
    if (forgetsDuckdbHomes) await client.query('delete from tailrace.duckdb_homes');
    await recordRestore(client, restoration, madeAt);
    await client.query('commit');
  } catch (error) {
    throw error instanceof StoreError ? error : new StoreError(`Nothing was restored: ${describeError(error)}.`);
  } finally {
    await client.end();
  }
}
