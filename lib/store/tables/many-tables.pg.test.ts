import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listIngests, readIngestPage } from '@/lib/control/monitoring/list-ingests';
import { listLogs } from '@/lib/control/monitoring/read-logs';
import { startPipeline, stopPipeline } from '@/lib/control/pipelines/lifecycle';
import { listActivity, readPipeline } from '@/lib/control/pipelines/read-pipelines';
import { createShare, readSupportView } from '@/lib/control/support/manage-shares';
import { findTables } from '@/lib/control/tables/find-tables';
import { listPipelineTables } from '@/lib/control/tables/list-tables';
import { setTablesPaused } from '@/lib/control/tables/pause-tables';
import { restartTables } from '@/lib/control/tables/restart-tables';
import { pipelineSchema } from '@/lib/model/pipelines/api';
import { TABLE_STATES } from '@/lib/model/states';
import { event, failure, tableReport } from '@/lib/testing/reports';
import { scratchDir } from '@/lib/testing/scratch';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { newShop, STORE_OPTIONS, TestInstallation } from '@/lib/testing/test-installation';
import { appendLogs } from '../monitoring/logs';
import { findPipeline } from '../pipelines/pipelines';
import { stoppedStatus, writeReportBatch } from '../pipelines/reports';
import { claimPipeline } from '../pipelines/work';
import { openStore } from '../store';
import { tallyTables } from './tallies';

const OIDS = Array.from({ length: 300 }, (_, index) => index + 1);
const RUNNING = { state: 'running', hasProcess: true, failure: null, incidentCount: 0, stream: null };
const failed = (oid, more = {}) => tableReport(oid, { state: 'error', failure: failure('No.', more) });
const named = (...oids) => oids.map((oid) => ({ schema: 'public', name: `table_${oid}` }));

/** A running pipeline of 300 live tables, whose reports the test sends. */
async function manyTables() {
  const installation = await TestInstallation.open();
  const { store } = installation;
  const { id } = await installation.addPipeline(await newShop());
  await startPipeline(store, id);
  let [epoch, sequence] = [0, 0];
  const claim = async () => ({ epoch } = (await claimPipeline(store, id, null)).assignment);
  const send = (tables, more = {}) => {
    const nothingElse = { status: RUNNING, rowsApplied: 0, publishedOids: null, events: [] };
    return writeReportBatch(store, id, { epoch, sequence: ++sequence, tables, ...nothingElse, ...more });
  };
  await claim();
  await send(
    OIDS.map((oid) => tableReport(oid)),
    { publishedOids: OIDS },
  );
  return { ...installation, id, claim, send };
}

test('the counts and the pages agree with the whole list through every kind of change', async () => {
  const { store, id, claim, send } = await manyTables();
  const steps = [
    [() => send([failed(100), failed(20), failed(3), failed(1000)]), { error: 4, live: 297 }],
    [() => send([tableReport(7, { state: 'copying', phase: 'backfilling' })]), { copying: 1 }],
    [() => send([], { publishedOids: OIDS.slice(0, 200) }), { error: 3, live: 196 }],
    [() => restartTables(store, id, { scope: 'failed' }), { restarting: 3, live: 196 }],
    [() => claim().then(() => send([tableReport(5)])), { live: 1, not_available: 196 }],
    [() => setTablesPaused(store, id, named(5, 6), true), { live: 1 }],
    [() => stopPipeline(store, id).then(() => send([], { status: stoppedStatus(null) })), { paused: 2 }],
    [() => restartTables(store, id, { scope: 'all' }), { restarting: 198, paused: 2 }],
  ];
  for (const [change, expected] of steps) {
    await change();
    const pipeline = await readPipeline(store, id);
    expect(pipelineSchema.parse(pipeline)).toEqual(pipeline);
    const { tables, tableCounts } = pipeline;
    expect(tableCounts).toMatchObject(expected);
    expect(await listPipelineTables(store, id, { offset: 2, limit: 9 })).toEqual({
      tables: tables.slice(2, 11),
      total: tables.length,
    });
    expect(await findTables(store, { limit: 9 })).toMatchObject({
      tables: tables.slice(0, 9).map(({ name, state }) => ({ name, state, pipelineId: id })),
      total: tables.length,
    });
    for (const state of TABLE_STATES) {
      const inState = tables.filter((table) => table.state === state);
      expect(tableCounts[state]).toBe(inState.length);
      expect(await listPipelineTables(store, id, { state })).toEqual({
        tables: inState.slice(0, 100),
        total: inState.length,
      });
    }
  }
});

test('every list is paged, sorts numbers by their value, and is searched in any letter case', async () => {
  const { store, id, send } = await manyTables();
  await send([failed(100), failed(20), failed(3), tableReport(9, { name: 'ÜBER_100%' })]);
  await send([failed(100, { nextRetryAt: null })]);
  expect((await readPipeline(store, id)).findings).toMatchObject([
    { severity: 'critical', message: expect.stringMatching(/^public.table_3, public.table_20 and public.table_100 /) },
  ]);

  const { url } = await createShare(store, id, {});
  expect(await readSupportView(store, url.split('/').at(-1), { range: '1h', offset: 1, limit: 4 })).toMatchObject({
    tables: named(20, 100, 1, 2),
    matchingTables: 300,
  });
  const ingests = async (query) => {
    const { ingests, total } = await readIngestPage(store, { offset: 0, limit: 5, ...query });
    return [total, ...ingests.map(({ table_name }) => table_name.replace('table_', ''))];
  };
  expect(await ingests()).toEqual([300, '100', '3', '20', '1', '2']);
  expect(await ingests({ unhealthy: true, offset: 2 })).toEqual([3, '20']);
  expect(await ingests({ offset: 300 })).toEqual([300]);
  for (const search of ['über', 'PUBLIC.Üb', '%', '100% über']) {
    expect(await ingests({ search })).toEqual([1, 'ÜBER_100%']);
    expect(await listPipelineTables(store, id, { search })).toMatchObject({ total: 1 });
    expect(await findTables(store, { search, limit: 5 })).toMatchObject({ total: 1 });
  }
  expect(await findTables(store, { search: 'Table_2', limit: 3 })).toMatchObject({
    tables: named(2, 20, 21),
    total: 111,
  });
  const { fields } = await store.db.execute('select * from tailrace.cdc_ingests limit 0');
  const all = await listIngests(store);
  const beyondTheView = [
    'source_lag_is_lower_bound',
    'source_schema_name',
    'source_table_name',
    'last_error_summary',
    'last_cascade_error_summary',
    'is_paused',
  ];
  expect([all.length, Object.keys(all[0])]).toEqual([300, [...fields.map(({ name }) => name), ...beyondTheView]]);
});

test('a new cause is told, a repeated one is not, and a whole name finds the log of that table alone', async () => {
  const { store, id, send } = await manyTables();
  for (const summary of ['Full.', 'Full.', 'Locked.']) await send([failed(1, { summary })]);
  const told = (await listActivity(store, id)).entries.map(({ message }) => message);
  expect(told.filter((message) => message.includes('failed'))).toEqual([
    'public.table_1 failed. Locked.',
    'public.table_1 failed. Full.',
  ]);
  await send([failed(10), failed(100)]);
  expect((await listActivity(store, id)).entries[0].tables).toEqual(named(10, 100));
  const events = ['table_1', 'table_10'].map((name) => event(name, { table: { schema: 'public', name } }));
  await appendLogs(
    store.db,
    id,
    events.map((one) => ({ ...one, firstAt: one.at, count: 1 })),
  );
  expect((await listLogs(store, { table: 'table_1' })).entries).toHaveLength(2);
  expect((await listLogs(store, { table: 'Public.table_1' })).entries).toMatchObject([{ message: 'table_1' }]);
});

test('tables that fail together are each put down to their own cause', async () => {
  const { store, id, send } = await manyTables();
  await send([failed(1, { summary: 'Full.' }), failed(2, { summary: 'Locked.' }), failed(3, { summary: 'Full.' })]);
  await send(OIDS.slice(100).map((oid) => failed(oid, { summary: `Cause ${oid}.` })));
  expect((await listActivity(store, id)).entries.map(({ message }) => message)).toEqual(
    expect.arrayContaining([
      'public.table_1 and public.table_3 failed. Full.',
      'public.table_2 failed. Locked.',
      'public.table_110 failed. Cause 110.',
      '190 more tables failed. The log gives the cause for each.',
    ]),
  );
});

test('a report of new counts writes the rows of those tables alone, and tallies nothing', async () => {
  const { store, database, id, send } = await manyTables();
  await database.query(`update tailrace.pipeline_status set table_tallies = '[]'`);
  const before = await database.value('select txid_current()');
  await send([tableReport(4, { inserts: 5 }), tableReport(8, { deletes: 1 })]);
  expect(
    await database.value(
      'select array_agg(oid::int order by oid) from tailrace.pipeline_tables where xmin::text::bigint > $1',
      [before],
    ),
  ).toEqual([4, 8]);
  expect((await findPipeline(store.db, id)).observed.tableTallies).toEqual([]);
});

test('a store of release 0.1 keeps its view and the grants on it, and has its tables tallied', async () => {
  const [database, migrationsFolder] = [await newDestinationDatabase(), scratchDir()];
  cpSync(STORE_OPTIONS.migrationsFolder, migrationsFolder, { recursive: true });
  const journalFile = join(migrationsFolder, 'meta/_journal.json');
  const journal = JSON.parse(readFileSync(journalFile, 'utf8'));
  writeFileSync(journalFile, JSON.stringify({ ...journal, entries: journal.entries.slice(0, 2) }));
  await (await openStore({ ...STORE_OPTIONS, databaseUrl: database.url, migrationsFolder })).close();
  const reader = await database.newRole();
  await database.query(`
    grant select on public.cdc_ingests to ${reader.settings.user};
    set search_path = tailrace;
    insert into sources (id, name, address, secret) values ('s', 'Shop', '{}', '');
    insert into pipelines (id, name, source_id, publication, destination, destination_secret, settings)
      values ('p', 'Shop', 's', 'p', '{"database": "copy"}', '', '{}');
    insert into pipeline_status (pipeline_id) values ('p');
    insert into pipeline_tables (pipeline_id, oid, schema, name, state, failure, differs)
      select 'p', n, 'public', 't' || n, case when n % 4 = 0 then 'error' else 'live' end,
        case n % 4 when 0 then '{"nextRetryAt": null}'::jsonb end, n % 5 = 0 from generate_series(1, 30) n;
    insert into table_wishes values ('p', 1, 0, true), ('p', 2, 7, false)`);
  const rows = () => reader.query('select * from cdc_ingests order by table_name');
  const before = await rows();

  const { store } = await TestInstallation.open(database);
  expect([before.length, await rows()]).toEqual([30, before]);
  // The fields about copies, repairs, slots, rules and links came later, and only failed tables needed labels until then.
  const asMigrated = ({
    cause,
    repairPending,
    loadMethod,
    isStartingOver,
    snapshotSinceMs,
    slot,
    tables,
    differentTables,
    heldCount,
    heldTables,
    heldColumns,
    labels,
    ...tally
  }) => ({
    ...tally,
    labels: tally.reported === 'error' ? labels : [],
  });
  const tallies = async () => new Set((await findPipeline(store.db, 'p')).observed.tableTallies.map(asMigrated));
  const migrated = await tallies();
  await tallyTables(store.db, 'p');
  expect([migrated.size, migrated]).toEqual([4, await tallies()]);
});
