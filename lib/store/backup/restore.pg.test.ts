import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startPipeline } from '@/lib/control/pipelines/lifecycle';
import { createShare } from '@/lib/control/support/manage-shares';
import { scratchDir } from '@/lib/testing/scratch';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { newShop, STORE_OPTIONS, TestInstallation } from '@/lib/testing/test-installation';
import { prepareStore } from '../migrate';
import { backUpStore } from './backup';
import { restoreStore } from './restore';

const AWKWARD = 'a "quote", (a bracket) \\N \\ \t\r\n \u2028 🐘';

async function backUp(database) {
  const file = join(scratchDir(), 'backup');
  await backUpStore(database.url, file);
  return file;
}

function restore(file, database, more = {}) {
  return restoreStore({
    ...STORE_OPTIONS,
    databaseUrl: database.url,
    file,
    mayBeOutdated: false,
    forgetsDuckdbHomes: false,
    ...more,
  });
}

/** Every row of every table, in no order. */
async function contents(database) {
  const xml = await database.value(`select schema_to_xml('tailrace', true, true, '')::text`);
  return xml.split(/\n\n+/).sort();
}

test('a backup gives back every row exactly, and an outdated one asks for nothing', async () => {
  const installation = await TestInstallation.open();
  const { store, database } = installation;
  const shop = await newShop();
  await shop.to.query('create table users (id int)');
  const { id } = await installation.addPipeline(shop, { replaceExistingTables: true });
  await startPipeline(store, id);
  await createShare(store, id, {});
  await database.query(
    `insert into tailrace.activity (pipeline_id, kind, summary, actor) select $1, 'event', $2, to_jsonb(nullif(repeat('x', n % 3), 'x')) from generate_series(1, 4500) n`,
    [id, AWKWARD],
  );
  await database.query(`
    insert into tailrace.duckdb_homes values ('shop', 'a lost folder');
    insert into tailrace.alert_channels (id, name, type, secret) values ('down', 'down', 'webhook', '');
    insert into tailrace.alerts values ('lost', '{"told": {"down": "critical", "up": "critical"}}');
    insert into tailrace.alert_deliveries (channel_id, alert) values ('down', '{"key": "lost"}')`);
  const file = await backUp(database);

  const same = await newDestinationDatabase();
  await restore(file, same, { keepsAccess: true });
  expect(
    await same.query(`delete from tailrace.audit_entries where actor ->> 'kind' = 'tailrace' returning action`),
  ).toEqual([{ action: 'installation.upgrade_store' }]);
  expect(await contents(same)).toEqual(await contents(database));
  await expect(restore(file, same)).rejects.toThrow(/a state store here already/);

  const outdated = await newDestinationDatabase();
  await restore(file, outdated, { mayBeOutdated: true, forgetsDuckdbHomes: true });
  expect(await outdated.value(`select tracked -> 'told' from tailrace.alerts`)).toEqual({ up: 'critical' });
  expect(await outdated.query('select from tailrace.duckdb_homes')).toEqual([]);
  const wishes = `select wanted, jsonb_array_length(replaceable_tables) as consents, (select count(*)::int from tailrace.shares where not needs_confirmation) as shares
    from tailrace.pipelines`;
  expect(await same.query(wishes)).toEqual([{ wanted: 'running', consents: 1, shares: 1 }]);
  expect(await outdated.query(wishes)).toEqual([{ wanted: 'stopped', consents: 0, shares: 0 }]);

  const untouched = await newDestinationDatabase();
  const whole = readFileSync(file);
  const changed = Buffer.from(whole);
  changed[changed.length - 6] ^= 1;
  for (const damaged of [whole.subarray(0, whole.length >> 1), whole.subarray(0, -4), changed, 'select 1;', '']) {
    writeFileSync(file, damaged);
    await expect(restore(file, untouched)).rejects.toThrow(/is damaged, or was not made by/);
  }
  expect(await untouched.value(`select to_regnamespace('tailrace')`)).toBeNull();
});

test("an older release's backup is restored and migrated, and a newer one's is refused", async () => {
  const older = { ...STORE_OPTIONS, migrationsFolder: scratchDir() };
  cpSync(STORE_OPTIONS.migrationsFolder, older.migrationsFolder, { recursive: true });
  const journalFile = join(older.migrationsFolder, 'meta/_journal.json');
  const journal = JSON.parse(readFileSync(journalFile, 'utf8'));
  writeFileSync(journalFile, JSON.stringify({ ...journal, entries: journal.entries.slice(0, 2) }));
  const [old, target] = [await newDestinationDatabase(), await newDestinationDatabase()];
  await prepareStore({ ...older, databaseUrl: old.url });
  await old.query(`
    insert into tailrace.sources (id, name, address, secret) values ('s', 'shop', '{}', '');
    insert into tailrace.pipelines (id, name, source_id, publication, destination, destination_secret, settings, wanted)
      values ('p', 'orders', 's', 'p', '{}', '', '{}', 'running');
    update tailrace.pipelines set generation = 5;
    insert into tailrace.table_wishes (pipeline_id, oid, generation) values ('p', 1, 7);
    insert into tailrace.pipeline_status (pipeline_id) values ('p');
    insert into tailrace.pipeline_tables (pipeline_id, oid, schema, name) values ('p', 1, 'public', 'orders');
    insert into tailrace.activity (pipeline_id, kind, summary, actor) values ('p', 'start', 'Started.', 'Tailrace');
    insert into tailrace.tokens (id, name, role, hash) values ('t', 'since revoked', 'admin', '')`);

  await restore(await backUp(old), target, { mayBeOutdated: true });
  expect(await target.value('select needs_confirmation from tailrace.tokens')).toBe(true);
  expect(await target.query('select actor from tailrace.activity order by id')).toEqual([
    { actor: { kind: 'token', id: null, name: 'Tailrace' } },
    { actor: null },
  ]);
  expect(await target.value('select action from tailrace.audit_entries')).toBe('installation.restore');
  // As several hosts would, started together after an upgrade.
  await Promise.all([old, old, old, target].map(({ url }) => prepareStore({ ...STORE_OPTIONS, databaseUrl: url })));
  const migrations = 'select id, hash, created_at from tailrace.migrations order by id';
  expect(await old.query(migrations)).toHaveLength(journal.entries.length);
  expect(await target.query(migrations)).toEqual(await old.query(migrations));
  expect(await target.query('select table_name, state from cdc_ingests')).toEqual([
    { table_name: 'orders', state: 'paused' },
  ]);

  expect(
    await target.value(`select array[p.restart_generation, wish.restart_generation]::int[]
      from tailrace.pipelines p, tailrace.table_wishes wish`),
  ).toEqual([5, 7]);

  await target.query(`insert into tailrace.migrations (hash, created_at) values ('later', 9e15)`);
  await expect(restore(await backUp(target), old)).rejects.toThrow(/newer release/);
});
