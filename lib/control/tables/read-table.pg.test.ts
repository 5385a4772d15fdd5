import { expect, test } from 'vitest';
import { visibleTo } from '@/lib/model/access/row-values';
import { eventually } from '@/lib/testing/eventually';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { selectIngestPage } from '@/lib/store/monitoring/ingests';
import { readPipelineSummary } from '../pipelines/read-pipelines';
import { createShare } from '../support/manage-shares';
import { readSupportTable } from '../support/read-support-table';
import { listPipelineTables } from './list-tables';
import { setTablesPaused } from './pause-tables';
import { readDestinationColumns, readSourceColumns } from './read-columns';
import { readTableDetail } from './read-table';

const named = (name, schema = 'public') => ({ schema, name });
const [ORDERS, USERS, ODD] = [named('orders'), named('users'), named('../a "b".%2F')];

test('a table is followed through a failure, a pause, a rename and its leaving', async () => {
  const [installation, ends] = await Promise.all([TestInstallation.open(), newShop()]);
  const { store } = installation;
  const { from, to } = ends;
  const hasFilters = (await from.value(`select current_setting('server_version_num')::int`)) >= 150000;
  if (hasFilters) await from.query('alter publication p set table orders (id, total) where (id <> 4242), users');
  await installation.startRunner();
  const destination = { type: 'postgres', connectionString: to.url, schemaPrefix: 'shop_' };
  const { id } = await installation.addLivePipeline(ends, { destination });
  const read = (table) => readTableDetail(store, id, table);
  const until = (table, expected) => eventually(async () => expect(await read(table)).toMatchObject(expected));

  await until(ORDERS, { slotUse: { kind: 'main', others: [USERS], otherCount: 1 }, absence: null });
  expect((await listPipelineTables(store, id, { search: 'Shop_public.orders' })).tables).toMatchObject([ORDERS]);
  expect((await listPipelineTables(store, id, { search: 'shop' })).total).toBe(0);

  const source = await readSourceColumns(store, id, ORDERS);
  expect(source.columns).toEqual([
    { name: 'id', type: 'integer', isKey: true, isPublished: true },
    { name: 'total', type: 'integer', isKey: false, isPublished: true },
    { name: 'note', type: 'text', isKey: false, isPublished: !hasFilters },
  ]);
  if (hasFilters) expect(source.rowFilter).toContain('4242');
  expect(JSON.stringify(visibleTo({ name: 'v', role: 'viewer' }, source))).not.toContain('4242');
  await to.query('alter table shop_public.orders add mine date, add constraint positive check (total > 0)');
  expect((await readDestinationColumns(store, id, ORDERS)).columns).toContainEqual({ name: 'mine', type: 'date' });
  await expect(readDestinationColumns(store, id, named('strangers'))).rejects.toMatchObject({ status: 404 });

  await from.query('insert into orders values (500, -987654)');
  await until(ORDERS, { table: { state: 'error' }, slotUse: { kind: 'table_sync', otherCount: 0 } });
  expect(JSON.stringify((await read(ORDERS)).logs)).toContain('-987654');
  expect((await readPipelineSummary(store, id)).findings).toContainEqual(
    expect.objectContaining({ code: 'table_failed', tables: [ORDERS] }),
  );
  const secret = (await createShare(store, id, {})).url.split('/').at(-1);
  const shared = await readSupportTable(store, secret, ORDERS);
  expect(shared.table.error.summary).toContain('positive');
  expect(JSON.stringify(shared)).not.toContain('-987654');
  await expect(readSupportTable(store, 'wrong', ORDERS)).rejects.toMatchObject({ status: 404 });
  await to.query('alter table shop_public.orders drop constraint positive');
  await until(ORDERS, { table: { state: 'live' } });

  await setTablesPaused(store, id, [USERS], true);
  const ingests = async (filter) => (await selectIngestPage(store.db, { offset: 0, limit: 9, ...filter })).ingests;
  const paused = { schema_name: 'shop_public', source_schema_name: 'public', table_name: 'users', is_paused: true };
  expect(await ingests({})).toMatchObject([paused, { table_name: 'orders', is_paused: false }]);
  expect(await ingests({ paused: true })).toMatchObject([paused]);

  await from.query('alter table orders rename to "../a ""b"".%2F"');
  await until(ORDERS, { table: null, absence: { reason: 'renamed', to: ODD } });
  await until(ODD, { schemaChanges: [{ summary: expect.stringContaining('renamed from public.orders') }] });
  const renamed = await read(ODD);
  expect(renamed.logs).toContainEqual(expect.objectContaining({ code: 'table_copied', table: ORDERS }));
  expect(await to.query(renamed.query)).toHaveLength(100);

  expect((await read(named('USERS', 'other'))).absence).toEqual({ reason: 'unknown', similar: [USERS] });
  await from.query('alter publication p drop table users');
  await until(USERS, { table: null, absence: { reason: 'left' } });
});
