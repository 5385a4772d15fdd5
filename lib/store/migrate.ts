import { readMigrationFiles } from 'drizzle-orm/migrator';
import { drizzle } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import type pg from 'pg';
import { encryptSecret } from '@/lib/host/secrets';
import { connectToStore } from './client-config';
import { refuseWrongKey } from './keys/key-check';
import { readIfPresent } from './read-if-present';
import { installation } from './schema/access';
import { alertSettings } from './schema/alerts';
import { STORE_SCHEMA } from './schema/columns';
import { StoreError } from './store-error';

interface Preparation {
  databaseUrl: string;
  secretKey: string;
  migrationsFolder: string;
}

// At each start rather than in a migration: pg_dump leaves information_schema out, and privileges can change.
// Default privileges on `public` would hand the view, whose errors may quote rows, to roles such as a web API's.
const VIEW_ALIASES = `
  do $$
  declare home text; reader oid;
  begin
    foreach home in array array['public', 'information_schema'] loop
      continue when to_regnamespace(home) is null or not has_schema_privilege(home, 'create');
      continue when to_regclass(home || '.cdc_ingests') is not null;
      execute format('create view %I.cdc_ingests as select * from tailrace.cdc_ingests', home);
      for reader in select distinct grantee from pg_class, aclexplode(relacl)
                    where oid = to_regclass(home || '.cdc_ingests') and grantee <> relowner loop
        execute format('revoke all on %I.cdc_ingests from %s', home,
                       case reader when 0 then 'public' else reader::regrole::text end);
      end loop;
    end loop;
  end $$`;

/** Held until the connection ends, so that processes started together take turns. One that freezes is cut off. */
export async function lockSchema(client: pg.Client): Promise<void> {
  await client.query(`set idle_session_timeout = '30s'; set idle_in_transaction_session_timeout = '30s';
    select pg_advisory_lock(hashtextextended('tailrace migration', 0))`);
}

/** Returns whether the store is up to date. */
async function refuseNewerStore(client: pg.Client, migrationsFolder: string): Promise<boolean> {
  const applied = await readIfPresent(client, 'tailrace.migrations', 'max(created_at)');
  const known = Math.max(...readMigrationFiles({ migrationsFolder }).map(({ folderMillis }) => folderMillis));
  if (Number(applied ?? 0) > known) {
    throw new StoreError('The state store is from a newer release of Tailrace. Upgrade this one. Nothing was changed.');
  }
  return Number(applied) === known;
}

/** For a command that only reads, and must not migrate a store under the release that is running on it. */
export async function requirePreparedStore({ databaseUrl, secretKey, migrationsFolder }: Preparation): Promise<void> {
  const client = await connectToStore(databaseUrl);
  try {
    if (!(await refuseNewerStore(client, migrationsFolder)))
      throw new StoreError(
        'The state store is empty, or from an older release. Start this release of Tailrace on it first.',
      );
    await refuseWrongKey(client, secretKey);
  } finally {
    await client.end();
  }
}

export async function prepareStore({ databaseUrl, secretKey, migrationsFolder }: Preparation): Promise<void> {
  const client = await connectToStore(databaseUrl);
  try {
    await lockSchema(client);
    await refuseNewerStore(client, migrationsFolder);
    await refuseWrongKey(client, secretKey);
    const db = drizzle(client, { casing: 'snake_case' });
    await migrate(db, { migrationsFolder, migrationsSchema: STORE_SCHEMA, migrationsTable: 'migrations' });
    await db
      .insert(installation)
      .values({ keyCheck: encryptSecret('tailrace', secretKey) })
      .onConflictDoNothing();
    // Drizzle would name every column of today's table, which a store that is made for an older release lacks.
    await client.query(`insert into ${STORE_SCHEMA}.sample default values on conflict do nothing`);
    await db.insert(alertSettings).values({}).onConflictDoNothing();
    await client.query(VIEW_ALIASES);
  } finally {
    await client.end();
  }
}
