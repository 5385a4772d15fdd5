import { expect, onTestFinished, test } from 'vitest';
import { isLeftBehind } from '@/lib/model/moves/left-behind';
import { asTester } from '@/lib/testing/actors';
import { postgres18, startPostgresServer } from '@/lib/testing/postgres-server';
import { newDestinationDatabase, newSourceDatabase } from '@/lib/testing/shared-servers';
import { newShop, ORDERS, TestInstallation } from '@/lib/testing/test-installation';
import { isThorough } from '@/lib/testing/thorough';
import { runPreflight } from '../../pipelines/preflight/run-preflight';
import { updatePipeline } from '../../pipelines/update-pipeline';
import { updatePublication } from '../../publications/save-publication';

async function setUp() {
  const installation = await TestInstallation.open();
  /** By their codes. The shared servers keep WAL without limit, which says nothing of a move. */
  const preflight = async (ends, more = {}) => {
    const { checks } = await runPreflight(
      installation.store,
      await installation.request(ends, { purpose: 'move', ...more }),
    );
    return Object.fromEntries(checks.filter(({ code }) => !code.startsWith('retention')).map((one) => [one.code, one]));
  };
  return { installation, preflight };
}

const severities = (checks) => Object.fromEntries(Object.values(checks).map((one) => [one.code, one.severity]));
const sqlOf = (checks, ...codes) => codes.map((code) => checks[code].sql);

test('an application with partitions, triggers and types of its own passes without a remark', async () => {
  const { preflight } = await setUp();
  const ends = { from: await newSourceDatabase(), to: await newDestinationDatabase() };
  await ends.from.run(`
    create extension citext; create type stage as enum ('new'); create type span as range (subtype = float8);
    create table customers (id bigint generated always as identity primary key, email citext, during span);
    create table orders (id serial primary key, customer bigint references customers, stage stage,
      twice int generated always as (id * 2) stored) partition by range (id);
    create table early partition of orders for values from (0) to (10);
    create publication p for all tables with (publish_via_partition_root = true)`);
  expect(await preflight(ends)).toEqual({});
});

test('names all that would be left behind, and its SQL brings along what can be', async () => {
  const { preflight } = await setUp();
  const { from, to } = await newShop();
  await from.run(`
    create table "Audit log" (line text); create unlogged table cache (id int primary key);
    create table countries (id int primary key); alter table users add country int references countries;
    create table visits (id int primary key) partition by range (id);
    create table visits_old partition of visits for values from (0) to (10); create table visits_new partition of visits default;
    alter publication p set table orders (id, total), users where (id > 5), visits_new;
    alter publication p set (publish = 'insert, update, delete');
    create publication other; select lo_create(0);
    create foreign data wrapper nothing; create server far foreign data wrapper nothing; create foreign table remote () server far;
    alter database ${from.name} set search_path = "$user", "It's, odd", public; alter database ${from.name} set work_mem = '9MB';
    alter database ${from.name} set app.signing_key = 'hush-hush';
    alter role postgres in database ${from.name} set timezone = 'Asia/Tokyo';
    revoke temporary on database ${from.name} from public; grant create on database ${from.name} to pg_monitor`);
  const checks = await preflight({ from, to });
  expect(Object.values(checks).every(isLeftBehind)).toBe(true);
  const says = (severity, words) => ({ severity, message: expect.stringContaining(words) });
  expect(checks).toMatchObject({
    left_behind_operations: says('blocking', 'omits truncate'),
    left_behind_referenced_tables: says('blocking', 'out public.countries,'),
    left_behind_columns: says('blocking', 'out public.orders.note,'),
    left_behind_unpublished_tables: { severity: 'warning', tables: [{ name: 'Audit log' }, { name: 'visits_old' }] },
    left_behind_unlogged_tables: says('warning', 'public.cache'),
    left_behind_filtered_rows: says('warning', 'public.users'),
    left_behind_foreign_tables: says('warning', 'public.remote'),
    left_behind_large_objects: says('warning', '1 large object.'),
    left_behind_database_settings: says('warning', 'app.signing_key, search_path, work_mem and 3 more'),
    left_behind_replication: says('warning', 'the publication other'),
  });
  expect(JSON.stringify(checks)).not.toContain('hush-hush');

  await from.run(
    ...sqlOf(checks, 'left_behind_referenced_tables', 'left_behind_unpublished_tables', 'left_behind_unlogged_tables'),
  );
  await from.run('delete from "Audit log"', 'alter publication p add table cache');
  await to.run(checks.left_behind_database_settings.sql, `alter database ${to.name} set app.signing_key = 'other'`);
  expect(await to.value('show search_path')).toBe(await from.value('show search_path'));
  expect(Object.keys(await preflight({ from, to })).filter((code) => /tables|settings/.test(code))).toEqual([
    'left_behind_foreign_tables',
  ]);
});

test('gives SQL for every role, right and extension that is missing, until nothing is', async () => {
  const { preflight } = await setUp();
  const admins = await newShop();
  const [from, to] = [await admins.from.newRole('replication bypassrls'), await admins.to.newRole()];
  const [owner, reader, member] = ['Owner', 'reader', 'member'].map((name) => `"${name} ${from.name}"`);
  await admins.from.run(`
    create role ${owner}; create role ${reader}; create role ${member} login in role ${reader};
    alter role ${member} in database ${from.name} set default_transaction_read_only = off;
    create schema extras; create extension pg_buffercache schema extras; create extension citext; create extension hstore;
    create table notes (id serial primary key, price money, author int references users);
    alter table notes enable row level security, force row level security;
    create policy own on notes to ${reader} using (true);
    create function same(int) returns int language sql leakproof as 'select $1';
    alter table orders owner to ${owner}; alter table users owner to ${owner}; alter table notes owner to ${owner};
    grant select on orders, users to ${from.settings.user}`);
  await admins.to.run(`
    grant create on database ${to.name} to ${to.settings.user}; grant create on schema public to ${to.settings.user};
    create schema elsewhere; create extension hstore schema elsewhere; create sequence notes_id_seq`);

  const first = await preflight({ from, to });
  expect(severities(first)).toEqual({
    source_permission_denied: 'blocking',
    move_roles_missing: 'blocking',
    move_owners_replaced: 'warning',
    move_extensions_denied: 'blocking',
    move_extensions_misplaced: 'blocking',
    move_needs_superuser: 'blocking',
    move_row_security_forced: 'blocking',
    move_sequences_unreadable: 'blocking',
    move_objects_exist: 'warning',
    move_triggers_wait: 'warning',
    move_cannot_freeze: 'warning',
    move_freeze_overridden: 'warning',
    left_behind_unpublished_tables: 'warning',
    left_behind_database_settings: 'warning',
  });
  expect(first.move_extensions_denied.message).toContain('may not create pg_buffercache.');
  expect(first.move_needs_superuser.message).toContain('create the function public.same(integer),');
  expect(first.move_objects_exist.message).toContain('has the sequence public.notes_id_seq.');
  await admins.from.run(
    ...sqlOf(
      first,
      'source_permission_denied',
      'move_sequences_unreadable',
      'move_cannot_freeze',
      'move_freeze_overridden',
    ),
    ...sqlOf(first, 'left_behind_unpublished_tables'),
  );
  await admins.to.run(
    ...sqlOf(first, 'move_roles_missing', 'move_extensions_denied', 'move_extensions_misplaced'),
    ...sqlOf(first, 'move_row_security_forced', 'move_triggers_wait'),
    'drop sequence notes_id_seq',
  );
  expect(await admins.to.value(`select pg_has_role('${member}'::regrole, '${reader}'::regrole, 'member')`)).toBe(true);

  const second = await preflight({ from, to });
  expect(Object.keys(second)).toEqual(['move_owners_unreachable', 'move_needs_superuser', 'move_owners_replaced']);
  await admins.to.run(second.move_owners_unreachable.sql);
  await to.run(`create table given (); alter table given owner to ${owner}; drop table given`);
  expect(Object.keys(await preflight({ from, to }))).toEqual(['move_needs_superuser', 'move_owners_replaced']);
  await admins.to.run(second.move_needs_superuser.sql);
  expect(await preflight({ from, to })).toEqual({});
});

test('refuses a destination that would hold the same rows differently, or is not a database apart', async () => {
  const { installation, preflight } = await setUp();
  const ends = await newShop({ to: await newDestinationDatabase(`encoding 'LATIN1' locale 'C'`) });
  await ends.from.run(
    `alter table orders add price money; alter database ${ends.from.name} set lc_monetary = 'C.UTF-8'`,
  );
  await ends.to.run(`alter database ${ends.to.name} set lc_monetary = 'C'`);
  const checks = await preflight(ends);
  expect(severities(checks)).toMatchObject({ move_locale_differs: 'blocking', move_currency_differs: 'warning' });
  await ends.to.run(checks.move_currency_differs.sql);
  expect(await ends.to.value('show lc_monetary')).toBe('C.UTF-8');
  await ends.to.run(checks.move_locale_differs.sql.replace('new_database', `${ends.to.name}_2`));
  expect(await preflight({ ...ends, to: { url: `${ends.to.url}_2` } })).not.toHaveProperty('move_locale_differs');

  expect(await preflight({ ...ends, to: ends.from })).toMatchObject({
    same_database: { fix: 'Choose an empty database.' },
  });
  expect(await preflight({ ...ends, to: installation.database })).toHaveProperty('destination_is_state_store');
  expect(await preflight({ ...ends, from: installation.database })).toHaveProperty('source_is_state_store');
});

test("replaces the destination's tables with consent, but never those that the source was already moved to", async () => {
  const { preflight } = await setUp();
  const ends = await newShop();
  await ends.to.run('create table orders (id int primary key, total int, note text)', 'insert into orders values (1)');
  const consent = { replaceExistingTables: true };
  expect(await preflight(ends, consent)).toEqual({
    destination_tables_exist: expect.objectContaining({
      severity: 'warning',
      fix: expect.stringContaining('empty database'),
    }),
  });
  await ends.from.run(`alter database ${ends.from.name} set default_transaction_read_only = on`);
  expect(severities(await preflight(ends, consent))).toEqual({
    move_already_done: 'blocking',
    destination_tables_exist: 'warning',
  });
});

test('refuses rules, a prefix and a partial initial sync, in an edit too', async () => {
  const { installation } = await setUp();
  const ends = await newShop();
  const { id, sourceId } = await installation.addPipeline(ends, { purpose: 'move' });
  const refused = {
    left_behind_rules: { rules: { tables: [{ ...ORDERS, masks: { note: 'null' } }] } },
    move_schema_prefix: { destination: { type: 'postgres', connectionString: ends.to.url, schemaPrefix: 'new_' } },
    left_behind_initial_sync: { settings: { initialSync: { mode: 'except', tables: [ORDERS] } } },
  };
  for (const [code, change] of Object.entries(refused)) {
    const editing = asTester(installation.store, () => updatePipeline(installation.store, id, change));
    await expect(editing).rejects.toMatchObject({ body: { code } });
  }
  const publishing = (change) =>
    asTester(installation.store, () => updatePublication(installation.store, { sourceId, name: 'p' }, change));
  await expect(publishing({ operations: ['insert'] })).rejects.toThrow('omits update, delete, truncate');
  await expect(publishing({ tables: [{ ...ORDERS, columns: ['id'] }] })).rejects.toThrow('columns of public.orders');
  const both = { ...refused.left_behind_rules, ...refused.left_behind_initial_sync, purpose: 'move' };
  await expect(installation.addPipeline(await newShop(), both)).rejects.toThrow(
    /rules for public.orders .* rows of public.orders outside/,
  );
});

test.runIf(isThorough)('accepts a newer destination, and refuses an older one', async () => {
  const { preflight } = await setUp();
  const server = await startPostgresServer({ binDir: postgres18() });
  onTestFinished(server.destroy);
  expect(await preflight(await newShop({ to: await server.newDatabase() }))).toEqual({});
  const older = await preflight(await newShop({ from: await server.newDatabase() }));
  expect(older.move_destination_older.severity).toBe('blocking');
});
