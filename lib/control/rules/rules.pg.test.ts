import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { visibleTo } from '@/lib/model/access/row-values';
import { configSchema } from '@/lib/model/config/document';
import { rulesSchema } from '@/lib/model/rules/rules';
import { asTester } from '@/lib/testing/actors';
import { eventually } from '@/lib/testing/eventually';
import { newSourceDatabase } from '@/lib/testing/shared-servers';
import { newShop, ORDERS, TestInstallation, USERS } from '@/lib/testing/test-installation';
import { exportConfig } from '../config/export-config';
import { planConfig } from '../config/plan-config';
import { listIngests } from '../monitoring/list-ingests';
import { startPipeline, stopPipeline } from '../pipelines/lifecycle';
import { runPreflight } from '../pipelines/preflight/run-preflight';
import { readPipeline } from '../pipelines/read-pipelines';
import { updatePipeline } from '../pipelines/update-pipeline';
import { updatePublication } from '../publications/save-publication';
import { listPipelineTables } from '../tables/list-tables';
import { readDestinationColumns } from '../tables/read-columns';
import { readTableDetail } from '../tables/read-table';
import { previewRules } from './preview-rules';
import { acceptColumns, changeTableRule } from './table-rules';

const named = (name, schema = 'public') => ({ schema, name });
const CUSTOMERS = named('customers', 'reporting');
const HASH = expect.stringMatching(/^[0-9a-f]{64}$/);

test('rules reach the destination, outlast renames, and hold new columns until they are accepted', async () => {
  const [installation, ends] = await Promise.all([TestInstallation.open(), newShop()]);
  const [{ store }, { from, to }] = [installation, ends];
  const act = (work, ...rest) => asTester(store, () => work(store, id, ...rest));
  await installation.startRunner();
  const rules = {
    tables: [
      { ...USERS, as: CUSTOMERS, masks: { name: 'hash' } },
      { ...ORDERS, keep: 'deleted' },
    ],
  };
  const { id, ...created } = await installation.addLivePipeline(ends, { rules });
  expect(created.rules).toEqual(rules);
  const hash = await to.value('select name from reporting.customers where id = 1');
  expect(hash).toEqual(HASH);
  expect(await listIngests(store, { search: 'users' })).toMatchObject([
    { schema_name: 'reporting', table_name: 'customers', source_table_name: 'users' },
  ]);
  expect((await listPipelineTables(store, id, { search: 'reporting.customers' })).tables).toMatchObject([USERS]);
  expect((await readTableDetail(store, id, ORDERS)).query).toContain('where _tailrace_deleted_at is null');
  expect((await readDestinationColumns(store, id, USERS)).columns).toHaveLength(2);

  await from.query('alter table users add tax_id text');
  await installation.until(id, {
    findings: expect.arrayContaining([
      expect.objectContaining({ code: 'columns_held', tables: [USERS], message: expect.stringContaining('"tax_id"') }),
    ]),
  });
  await act(stopPipeline);
  await installation.until(id, { state: 'stopped' });
  await from.query(`alter table users rename name to label; alter table users rename to people;
    alter table people add city text; update people set tax_id = 'private', city = 'Oslo'`);

  await act(updatePipeline, { rules: { ...rules, newColumns: 'hold' } });
  const changed = await act(changeTableRule, { ...named('people'), asText: { id: true } });
  expect(changed.rules).toMatchObject({ listedAs: [USERS], masks: { label: 'hash' }, heldColumns: ['tax_id', 'city'] });
  await expect(act(acceptColumns, { ...USERS, columns: ['City'] })).rejects.toMatchObject({
    body: { code: 'rule_column_missing', hint: expect.stringContaining('exactly as city') },
  });
  await act(acceptColumns, { ...USERS, columns: ['city'] });
  await act(startPipeline);
  await eventually(async () =>
    expect(await to.value(`select to_jsonb(c) from reporting.customers c where id::text = '1'`)).toEqual({
      id: '1',
      label: hash,
      city: 'Oslo',
    }),
  );

  await Promise.all([
    act(changeTableRule, { ...named('people'), masks: { tax_id: 'redact' } }),
    act(changeTableRule, { ...ORDERS, as: named('sales') }),
  ]);
  await eventually(async () => {
    expect(await to.value('select min(tax_id) from reporting.customers')).toBe('[redacted]');
    expect(await to.value('select count(*)::int from sales')).toBe(100);
    expect((await readPipeline(store, id)).findings.map(({ code }) => code)).not.toContain('columns_held');
  });

  const exported = parse(await exportConfig(store, 'http://127.0.0.1')).pipelines[0];
  const { name, source, publication } = exported;
  const plan = (wanted) =>
    planConfig(store, {
      config: configSchema.parse({
        pipelines: [{ name, source, publication, destination: { type: 'postgres' }, rules: wanted }],
      }),
    });
  expect((await plan({ ...exported.rules, tables: exported.rules.tables.toReversed() })).steps).toEqual([]);
  expect((await plan({ tables: exported.rules.tables.filter((rule) => rule.name === 'users') })).steps).toMatchObject([
    {
      costs: [
        'Needs a restart of the pipeline, for: Rules.',
        'Needs a copy or a repair of public.orders.',
        'Renames public.orders at the destination, in place.',
        'Erases the deleted rows that are kept in public.orders.',
      ],
      warnings: expect.arrayContaining([expect.stringContaining('will be erased')]),
    },
  ]);
});

test('preflight and the preview go by delivered names', async () => {
  const [installation, ends] = await Promise.all([TestInstallation.open(), newShop()]);
  const { store } = installation;
  const request = await installation.request(ends);
  const blocking = async (rules, more) =>
    (await runPreflight(store, { ...request, rules, ...more })).checks.filter((one) => one.severity === 'blocking');

  await ends.to.query('create table orders_history (id int)');
  const history = { tables: [{ ...ORDERS, keep: 'history' }] };
  const inTheWay = [named('orders_history')];
  expect(await blocking(history)).toMatchObject([{ code: 'destination_tables_exist', tables: inTheWay }]);
  expect(await blocking(history, { replaceExistingTables: inTheWay })).toEqual([]);

  const intoItself = { destination: { type: 'postgres', connectionString: ends.from.url } };
  expect(await blocking({ schemas: { public: 'copy' } }, intoItself)).toEqual([]);
  expect(await blocking({ tables: [{ ...USERS, as: CUSTOMERS }] }, intoItself)).toMatchObject([
    { code: 'same_database' },
  ]);

  const destination = { type: 'duckdb', database: 'tenants' };
  const { sourceId } = request;
  await installation.addPipeline(ends, { sourceId, destination, rules: { schemas: { public: 'a' } } });
  expect(await blocking({ schemas: { public: 'b' } }, { destination })).toEqual([]);
  expect(await blocking({ schemas: { public: 'a' } }, { destination })).toMatchObject([
    { code: 'destination_tables_taken', tables: [named('orders', 'a'), named('users', 'a')] },
  ]);

  await ends.from.query('alter table users add email varchar(80), add error text');
  const draft = { sourceId, publication: 'p', destination };
  expect((await previewRules(store, draft)).suggestions).toEqual([{ ...USERS, masks: { email: 'hash' } }]);
  const change = { as: CUSTOMERS, masks: { id: 'hash', error: 'null' }, keep: 'deleted' };
  const preview = await previewRules(store, { ...draft, table: USERS, change });
  expect(preview).toMatchObject({
    changedRules: { tables: [{ ...USERS, ...change }] },
    tables: [{ destinationName: CUSTOMERS, addedColumns: [{ name: '_tailrace_deleted_at' }] }],
  });
  expect(preview.tables[0].columns[0]).toMatchObject({ type: 'integer', isKey: true, destinationType: 'VARCHAR' });
  expect(visibleTo({ role: 'viewer' }, preview.ruled)[0].rules.masks).toEqual(change.masks);
});

test("a publication cannot be changed so that a masked table's partitions arrive in the clear", async () => {
  const [installation, from] = await Promise.all([TestInstallation.open(), newSourceDatabase()]);
  await from.query(`create table visits (id int primary key, ip text) partition by range (id);
    create table visits_1 partition of visits default;
    create publication p for table visits with (publish_via_partition_root)`);
  const rules = rulesSchema.parse({ tables: [{ ...named('visits'), masks: { ip: 'hash' } }] });
  const destination = { type: 'duckdb', database: 'stats' };
  const { sourceId } = await installation.addPipeline({ from, to: from }, { destination, rules });
  const { store } = installation;
  const publishSingly = () =>
    asTester(store, () => updatePublication(store, { sourceId, name: 'p' }, { tables: [named('visits_1')] }));
  await expect(publishSingly()).rejects.toThrow('its masks would not apply');
  await from.query('alter table visits rename to hits');
  await expect.soft(publishSingly()).rejects.toThrow('its masks would not apply');
  await from.query('alter table hits rename to visits; alter table visits rename ip to address');
  await expect.soft(publishSingly()).rejects.toThrow('its masks would not apply');
});

test('an edit of a stopped pipeline says what it lets through, and masks what it names', async () => {
  const [installation, ends] = await Promise.all([TestInstallation.open(), newShop()]);
  const [{ store }, { from }] = [installation, ends];
  const rules = { newColumns: 'hold', tables: [{ ...ORDERS, masks: { note: 'redact' } }] };
  const { id, name, sourceId, sourceName: source } = await installation.addPipeline(ends, { rules });
  const act = (work, request) => asTester(store, () => work(store, id, request));
  const place = { publication: 'p', destination: { type: 'postgres' } };

  await from.query('alter table orders add card text');
  const unlisted = { newColumns: 'hold' };
  const { ruled } = await previewRules(store, { ...place, sourceId, pipelineId: id, rules: unlisted });
  expect.soft(ruled).toMatchObject([{ ...ORDERS, rules: { heldColumns: ['card'] } }]);
  const config = configSchema.parse({ pipelines: [{ ...place, name, source, running: false, rules: unlisted }] });
  const { steps } = await planConfig(store, { config });
  expect.soft(steps[0].costs).toContain('Sends public.orders.note in the clear.');

  await from.query(`alter table users rename to old_users; create table users (like old_users including all);
    alter publication p add table users`);
  const masked = await act(changeTableRule, { ...USERS, masks: { name: 'hash' } });
  expect.soft(masked.rules.listedAs).toEqual([USERS]);

  await from.query('alter publication p drop table orders, users, old_users');
  await expect(act(updatePipeline, { rules: { tables: [{ ...USERS, masks: { nmae: 'hash' } }] } })).rejects.toThrow(
    'is empty',
  );
});
