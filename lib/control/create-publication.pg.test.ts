import { expect, test } from 'vitest';
import { newSourceDatabase } from '@/lib/testing/shared-servers';
import { TestInstallation } from '@/lib/testing/test-installation';
import { createPublication } from './create-publication';
import { createSource } from './create-source';
import { listPublications } from './list-publications';
import { listSourceTables } from './list-source-tables';

const named = (...names) => names.map((name) => ({ schema: 'public', name }));

async function setUp(sql, asOwner = true) {
  const [{ store }, from] = [await TestInstallation.open(), await newSourceDatabase()];
  await from.query(sql);
  const { id } = await createSource(store, {
    name: 'shop',
    connectionString: (asOwner ? from : await from.newRole()).url,
  });
  return { store, from, id };
}

test("refuses exactly the tables whose publishing would break the application's updates", async () => {
  const { store, from, id } = await setUp(`
    create table keyed (a int primary key);
    create table whole (a int); alter table whole replica identity full;
    create table keyless (a int);
    create table deferred (a int primary key deferrable);
    create table nothing (a int primary key); alter table nothing replica identity nothing;
    create table root (a int) partition by list (a); alter table root replica identity full;
    create table leaf partition of root default`);
  const tables = await listSourceTables(store, id);
  expect(tables.map(({ name, hasReplicaIdentity }) => `${name} ${hasReplicaIdentity}`)).toEqual([
    'deferred false',
    'keyed true',
    'keyless false',
    'nothing false',
    'root false',
    'whole true',
  ]);
  for (const { name, hasReplicaIdentity } of tables) {
    const outcome = await createPublication(store, id, { name, tables: named(name) }).catch((error) => error);
    expect(outcome).toMatchObject(
      hasReplicaIdentity ? { name } : { status: 422, message: expect.stringContaining('replica identity') },
    );
    await from.query(`update ${name} set a = a`);
  }
  expect(
    await createPublication(store, id, { name: 'log', tables: named('keyless'), operations: ['insert'] }),
  ).toMatchObject({ operations: ['insert'] });
});

test('publishes what was asked and no more, under any name', async () => {
  const { store, id } = await setUp(`
    create table "a""; b" (a int primary key); create table heir () inherits ("a""; b");
    create table root (a int primary key) partition by list (a); create table leaf partition of root default`);
  const request = { name: `My "pub"`, tables: named('a"; b', 'root', 'root') };
  const created = await createPublication(store, id, request);
  expect(created.tables.map(({ name }) => name)).toEqual(['a"; b', 'root']);
  expect(await listPublications(store, id)).toEqual([created]);
  await expect(createPublication(store, id, request)).rejects.toMatchObject({ status: 409 });
  await expect(createPublication(store, id, { name: 'q', tables: named('Root') })).rejects.toThrow(
    /public.Root.*no such table/,
  );
});

test('a role that may not publish is given the SQL for someone who may', async () => {
  const { store, from, id } = await setUp('create table keyed (a int primary key)', false);
  const { body } = await createPublication(store, id, { name: 'q', tables: named('keyed') }).catch((error) => error);
  await from.query(body.checks[0].sql);
  expect(await listPublications(store, id)).toMatchObject([{ name: 'q', tables: named('keyed') }]);
});
