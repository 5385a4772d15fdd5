import { expect, test } from 'vitest';
import { previewPublication } from '@/lib/control/publications/preview-publication';
import { selectLeftoverClaims } from '@/lib/store/pipelines/leftovers';
import { changePipeline, readReplaceableTables } from '@/lib/store/pipelines/pipelines';
import { eventually } from '@/lib/testing/eventually';
import { newShop, ORDERS, TestInstallation, USERS } from '@/lib/testing/test-installation';
import { updatePublication } from '../../publications/save-publication';
import { updateSource } from '../../sources/manage-sources';
import { readPipeline } from '../read-pipelines';
import { updatePipeline } from '../update-pipeline';
import { runPreflight } from './run-preflight';

const named = (name) => ({ schema: 'public', name });
const refusalOf = (attempt) =>
  attempt.then(
    () => [],
    (error) => error.body.checks.filter(({ severity }) => severity === 'blocking'),
  );
const codesOf = (checks) => [...new Set(checks.map(({ code }) => code))];

test('a new role at either end is refused with SQL after which the pipeline goes on under it', async () => {
  const [installation, admin] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  await installation.startRunner();
  const { id, sourceId } = await installation.addLivePipeline(admin);
  const [reader, writer] = [await admin.from.newRole(), await admin.to.newRole()];
  const editSource = () => updateSource(store, sourceId, { connectionString: reader.url });
  const editDestination = () =>
    updatePipeline(store, id, { destination: { type: 'postgres', connectionString: writer.url } });
  for (const [edit, end, codes] of [
    [editSource, admin.from, ['replication_denied', 'select_denied']],
    [editDestination, admin.to, ['destination_not_writable', 'destination_table_not_replaceable']],
  ]) {
    const checks = await refusalOf(edit());
    expect(codesOf(checks)).toEqual(codes);
    for (const { sql } of checks) await end.query(sql);
    await edit();
  }
  await admin.from.query(`alter table orders add extra int; insert into orders values (500, 1, '', 7)`);
  await eventually(async () => expect(await admin.to.value('select extra from orders where id = 500')).toBe(7));
  await installation.untilLive(id);

  const analysts = `analysts_${admin.to.name}`;
  const nameReader = () => updatePipeline(store, id, { settings: { readerRole: analysts.toUpperCase() } });
  const [lack] = await refusalOf(nameReader());
  expect(lack.message).toMatch(/has no role/);
  await admin.to.query(lack.sql);
  await nameReader();
  const owner = `select lower(tableowner) from pg_tables where tablename = 'orders'`;
  await eventually(async () => expect(await admin.to.value(owner)).toBe(analysts));
});

test.for(['from', 'to'])(
  'with the other end gone, a role at the end "%s" is still checked, and can be changed',
  async (side) => {
    const [installation, admin] = [await TestInstallation.open(), await newShop()];
    const { id, sourceId } = await installation.addPipeline(admin);
    await admin[side === 'from' ? 'to' : 'from'].drop();
    const edit = ({ url: connectionString }) =>
      side === 'from'
        ? updateSource(installation.store, sourceId, { connectionString })
        : updatePipeline(installation.store, id, { destination: { type: 'postgres', connectionString } });
    await expect(edit(await admin[side].newRole())).rejects.toMatchObject({ status: 422 });
    const able = await admin[side].newRole('superuser');
    expect(JSON.stringify(await edit(able))).toContain(able.settings.user);
  },
);

test("a destination that no longer lets Tailrace in is known at a new address by the pipeline's tables", async () => {
  const [installation, admin] = [await TestInstallation.open(), await newShop()];
  const to = await admin.to.newRole('superuser');
  const runner = await installation.startRunner();
  const { id } = await installation.addLivePipeline({ ...admin, to });
  await runner.stop();
  await admin.to.query(`alter role ${to.settings.user} nologin`);
  // All of preflight would now refuse the edit.
  await admin.from.query('drop publication p');
  const destination = { type: 'postgres', connectionString: admin.to.url.replace('127.0.0.1', 'localhost') };
  expect(await updatePipeline(installation.store, id, { destination })).toMatchObject({
    destination: { host: 'localhost' },
  });
  expect(await selectLeftoverClaims(installation.store.db)).toEqual([]);
});

test('a table that joins a running pipeline comes with its grant, and what is in its way can be confirmed', async () => {
  const [installation, admin] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  const from = await admin.from.newRole('replication');
  await admin.from.query(`
    grant select on orders, users to ${from.settings.user};
    create schema hr; create table hr.staff (id int primary key, salary int); insert into hr.staff values (1, 9);
    create table late (id int primary key); insert into late values (1)`);
  await admin.to.query('create table late (id int primary key); insert into late values (-1)');
  await installation.startRunner();
  const settings = { giveUpAfterAttempts: 1, giveUpAfterMs: 0 };
  const { id, sourceId } = await installation.addLivePipeline({ ...admin, from }, { settings });
  const tables = [ORDERS, USERS, named('late'), { schema: 'hr', name: 'staff', columns: ['id'] }];
  const preview = () => previewPublication(store, sourceId, { name: 'p', action: 'update', tables });
  const { sql, mayRun, checks } = await preview();
  expect({ mayRun, codes: codesOf(checks) }).toEqual({
    mayRun: false,
    codes: ['select_denied', 'destination_tables_exist', 'publication_in_use'],
  });
  expect(sql).toContain('grant select ("id") on "hr"."staff"');
  await admin.from.query(sql);
  expect(await preview()).toMatchObject({ sql: '', checks: [] });
  const halted = { name: 'late', state: 'error', error: { code: 'destination_table_exists', nextRetryAt: null } };
  await installation.until(id, {
    tables: expect.arrayContaining([expect.objectContaining({ name: 'staff', state: 'live' })]),
  });
  await installation.until(id, { tables: [halted, {}, {}, {}] });
  expect(await admin.to.value('select id from late')).toBe(-1);

  // A consent that an earlier release stored names no particular table.
  await changePipeline(store.db, id, { replaceableTables: [named('late')] });
  expect(await readReplaceableTables(store.db, id)).toEqual([]);
  await updatePipeline(store, id, { settings: { batchWaitMs: 5 } });
  const request = { pipelineId: id, sourceId, publication: 'p', destination: { type: 'postgres' } };
  const [offer] = (await runPreflight(store, request)).checks;
  expect(offer).toMatchObject({ code: 'destination_tables_exist', severity: 'blocking', tables: [named('late')] });
  await updatePipeline(store, id, { replaceExistingTables: offer.tables });
  await installation.until(id, { tableCounts: { live: 4 } });
  expect(await admin.to.query('select id from late')).toEqual([{ id: 1 }]);
});

test('a table that is published outside Tailrace gets the SQL that lets it be read', async () => {
  const [installation, admin] = [await TestInstallation.open(), await newShop()];
  const from = await admin.from.newRole('replication');
  await admin.from.query(`grant select on orders, users to ${from.settings.user}`);
  await installation.startRunner();
  const { id } = await installation.addLivePipeline({ ...admin, from });
  await admin.from.query(`
    create schema hr; create table hr.staff (id int primary key, salary int); insert into hr.staff values (1, 9);
    alter table hr.staff enable row level security; alter publication p add table hr.staff (id)`);
  const { hint } = await eventually(async () => {
    const [{ error }] = (await readPipeline(installation.store, id)).tables;
    expect(error).toMatchObject({ code: 'source_permission_denied' });
    return error;
  });
  expect(hint).toContain('grant select ("id") on "hr"."staff"');
  await admin.from.query(hint.slice(hint.indexOf(': ') + 2));
  await installation.until(id, { tableCounts: { live: 3 } });
  expect(await admin.to.query('select * from hr.staff')).toEqual([{ id: 1 }]);
});

test('a table that someone made in place of a replicated one can be confirmed too', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  await installation.startRunner();
  const { id, sourceId } = await installation.addLivePipeline(shop);
  await shop.to.query('drop table users; create table users (id int primary key, name text, mine int)');
  await installation.until(id, { tables: [{ error: { code: 'destination_table_exists' } }, {}] });
  const request = { pipelineId: id, sourceId, publication: 'p', destination: { type: 'postgres' } };
  const [{ tables }] = (await runPreflight(store, request)).checks;
  await updatePipeline(store, id, { replaceExistingTables: tables });
  await installation.untilLive(id);
  expect(await shop.to.value('select count(*)::int from users where mine is null')).toBe(100);
});

test('a change of a publication that was not reviewed is refused for what the review would have told', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  await shop.from.query(`
    create table late (id int primary key) partition by list (id); create table part partition of late default;
    create schema copy_public; create table copy_public.orders (id int primary key)`);
  await shop.to.query('create view part as select 1');
  const { sourceId } = await installation.addPipeline(shop);
  const change = (request) => updatePublication(store, { sourceId, name: 'p' }, request);
  const tables = [ORDERS, USERS, named('late')];
  expect(codesOf(await refusalOf(change({ tables })))).toEqual(['destination_table_not_replaceable']);
  await change({ tables, viaPartitionRoot: true });

  const destination = { type: 'postgres', connectionString: shop.from.url, schemaPrefix: 'copy_' };
  await shop.from.query('drop table copy_public.orders');
  await installation.addPipeline(shop, { sourceId, destination });
  await shop.from.query('create table copy_public.orders (id int primary key)');
  const looping = { name: 'p', action: 'update', tables: [...tables, { ...ORDERS, schema: 'copy_public' }] };
  expect(await previewPublication(store, sourceId, looping)).toMatchObject({
    sql: '',
    checks: [{ code: 'same_database' }],
  });

  await shop.to.drop();
  await shop.from.query('create table later (id int primary key)');
  expect((await change({ tables: [...tables, named('later')] })).tables).toHaveLength(4);
});

test('a confirmation lists every table, covers only those, and is not offered where it cannot help', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const many = Array.from({ length: 30 }, (_, index) => `create table t${index} (id int primary key);`).join('');
  await shop.from.query(`${many} create publication everything for all tables`);
  await shop.to.query(many);
  const request = await installation.request(shop, { publication: 'everything' });
  const blocking = async (more) =>
    (await runPreflight(installation.store, { ...request, ...more })).checks.filter(
      (one) => one.severity === 'blocking',
    );
  const [{ tables }] = await blocking();
  expect(tables).toHaveLength(30);
  expect(await blocking({ replaceExistingTables: tables })).toEqual([]);
  await shop.to.query('create table users (id int primary key, name text)');
  expect((await blocking({ replaceExistingTables: tables }))[0].tables).toContainEqual(USERS);
  await shop.to.query('create view orders as select 1');
  expect(codesOf(await blocking())).toEqual(['destination_table_not_replaceable']);
});
