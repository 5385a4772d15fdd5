import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { newShop, ORDERS, processesOf, slotsOf, TestInstallation, USERS } from '@/lib/testing/test-installation';
import { readAttention } from '../monitoring/read-attention';
import { readHistory } from '../monitoring/read-history';
import { estimateRestart } from '../tables/estimate-restart';
import { setTablesPaused } from '../tables/pause-tables';
import { restartTables } from '../tables/restart-tables';
import { startPipeline, stopPipeline } from './lifecycle';
import { listActivity } from './read-pipelines';
import { recreateSlot } from './recreate-slot';

async function liveShop(ends?, more?) {
  const [installation, shop] = [await TestInstallation.open(), await newShop(ends)];
  const runner = await installation.startRunner();
  const { id, slot } = await installation.addLivePipeline(shop, more);
  const { store } = installation;
  const stop = async () => {
    await stopPipeline(store, id);
    await installation.until(id, { state: 'stopped', slot: { connected: false } });
  };
  const restarts = async () => (await listActivity(store, id)).entries.filter(({ kind }) => kind === 'restart').length;
  return { installation, store, runner, id, slot, stop, restarts, ...shop };
}

test('a table restart made twice with no runner up is carried out once, for that table alone', async () => {
  const { installation, store, runner, id, to, stop, restarts } = await liveShop(
    {},
    { settings: { costPerGbCopied: 2 } },
  );
  await stop();
  await runner.stop();
  await to.query(`update orders set total = 0; update users set name = 'left alone'`);
  const scope = { scope: 'tables', tables: [ORDERS] };
  const estimate = await estimateRestart(store, id, scope);
  expect(estimate).toMatchObject({ tables: [{ ...ORDERS, endsUpEmpty: false }], startsPipeline: true });
  expect(estimate.cost).toBeGreaterThan(0);
  await expect(
    restartTables(store, id, { scope: 'tables', tables: [USERS, { ...ORDERS, name: 'Orders' }] }),
  ).rejects.toThrow(/public.Orders/);

  expect(await Promise.all([1, 2].map(() => restartTables(store, id, scope)))).toEqual([
    { tables: [ORDERS] },
    { tables: [ORDERS] },
  ]);
  await installation.until(id, { state: 'restarting', tables: [{ state: 'restarting' }, { state: 'not_available' }] });
  await installation.startRunner();
  await installation.untilLive(id);
  expect(await to.value('select sum(total)::int from orders')).toBe(5050);
  expect(await to.value('select min(name) from users')).toBe('left alone');
  expect(await restarts()).toBe(1);

  await restartTables(store, id, { scope: 'all' });
  await installation.untilLive(id);
  expect(await to.value('select min(name) from users')).toBe('user 1');
});

test('restarting the failed tables takes those failed at that moment, and does nothing when there are none', async () => {
  const { installation, store, id, from, to, restarts } = await liveShop();
  expect(await restartTables(store, id, { scope: 'failed' })).toEqual({ tables: [] });
  expect(await restarts()).toBe(0);
  await to.query('alter table users add constraint named check (name is not null)');
  await from.query('insert into users values (500, null)');
  await installation.until(id, {
    state: 'running',
    findings: [{ code: 'table_failed' }],
    tables: [{ name: 'users', state: 'error' }, { state: 'live' }],
  });
  await from.query('delete from users where id = 500');
  expect(await restartTables(store, id, { scope: 'failed' })).toEqual({ tables: [USERS] });
  expect((await installation.untilLive(id)).findings).toEqual([]);
});

test('a paused table waits on its own slot in the same process and resumes, or needs a copy if that slot goes', async () => {
  const { installation, store, id, from, to } = await liveShop();
  const before = processesOf(id);
  await setTablesPaused(store, id, [USERS], true);
  await installation.until(id, {
    tables: [{ name: 'users', state: 'paused', needsCopy: false, slot: { status: 'reserved' } }, { state: 'live' }],
  });
  await from.query(`insert into users values (500, 'waits'); insert into orders values (500, 1)`);
  await eventually(async () => expect(await to.value('select max(id) from orders')).toBe(500));
  expect(await to.value('select max(id) from users')).toBe(100);
  await setTablesPaused(store, id, [USERS], false);
  await eventually(async () => expect(await to.value('select max(id) from users')).toBe(500));
  expect(processesOf(id)).toEqual(before);

  await installation.until(id, { tables: [{ state: 'live' }, { state: 'live' }] });
  await setTablesPaused(store, id, [USERS], true);
  const { tables } = await installation.until(id, { tables: [{ state: 'paused', slot: { connected: false } }, {}] });
  await from.query('select pg_drop_replication_slot($1)', [tables[0].slot.name]);
  await installation.until(id, { tables: [{ state: 'paused', slot: null, needsCopy: true }, { needsCopy: false }] });
});

test('a pause is refused unless a slot is free or can be shared, and outlasts a new slot and a restart of all', async () => {
  const server = await startPostgresServer({ settings: { max_replication_slots: '3' } });
  onTestFinished(server.destroy);
  const { installation, store, id, slot, from, to, stop } = await liveShop({ from: await server.newDatabase() });
  const pause = (table, paused = true) => setTablesPaused(store, id, [table], paused);
  const drop = (name) => from.query('select pg_drop_replication_slot($1)', [name]);
  await eventually(async () => expect(await slotsOf(from)).toHaveLength(1));
  await from.query(`select pg_create_physical_replication_slot('taken_' || n) from generate_series(1, 2) n`);
  await expect(pause(USERS)).rejects.toMatchObject({ status: 409, body: { code: 'no_free_slot' } });
  await drop('taken_1');
  const kept = { state: 'paused', needsCopy: false, slot: { status: 'reserved' } };
  await pause(USERS);
  await installation.until(id, { tables: [kept, { state: 'live' }] });
  await pause(ORDERS);
  await installation.until(id, {
    tables: [kept, kept],
    findings: [{ code: 'slots_running_out' }, { code: 'tables_paused', severity: 'info' }],
  });
  await pause(ORDERS, false);
  await installation.until(id, { tables: [kept, { state: 'live' }] });

  await stop();
  await Promise.all([drop('taken_2'), drop(slot.name), from.query('delete from users where id > 1')]);
  const waiting = { name: 'users', state: 'paused', needsCopy: true };
  await installation.until(id, { slot: { status: 'lost' }, tables: [waiting, {}] });
  expect(await estimateRestart(store, id, { scope: 'all' })).toMatchObject({
    tables: [{ staysPaused: false }, { ...USERS, staysPaused: true }],
    resumedTables: [],
  });
  for (const request of [() => recreateSlot(store, id), () => restartTables(store, id, { scope: 'all' })]) {
    await request();
    await installation.until(id, { state: 'running', tables: [{ ...waiting, slot: null }, { state: 'live' }] });
  }
  expect(await to.value('select count(*)::int from users')).toBe(100);

  const byName = { scope: 'tables', tables: [USERS] };
  expect((await estimateRestart(store, id, byName)).resumedTables).toEqual([USERS]);
  await restartTables(store, id, byName);
  await installation.untilLive(id);
  expect(await to.value('select count(*)::int from users')).toBe(1);
});

test('a slot goes from at risk to lost, is recreated once, and is then refused another', async () => {
  const server = await startPostgresServer({ walSegmentMb: 1 });
  onTestFinished(server.destroy);
  const { installation, store, id, from, to, stop, restarts } = await liveShop({ from: await server.newDatabase() });
  await expect(recreateSlot(store, id)).rejects.toMatchObject({ status: 409, body: { code: 'slot_usable' } });
  await stop();
  const limit = (size) => from.run(`alter system set max_slot_wal_keep_size = '${size}'`, 'select pg_reload_conf()');
  await from.run(
    `select pg_create_logical_replication_slot('debezium', 'pgoutput')`,
    'delete from orders where id > 1',
  );
  await from.run(...Array(6).fill(`select pg_logical_emit_message(false, 'x', 'x'), pg_switch_wal()`));
  await limit('1MB');
  await installation.until(id, { slot: { status: 'unreserved', walRetentionRemainingBytes: 0 } });
  expect((await readAttention(store)).findings).toMatchObject([
    { code: 'slot_at_risk', severity: 'critical', slot: 'debezium', pipelineId: null },
    { code: 'slot_at_risk', severity: 'critical', pipelineId: id },
  ]);
  await from.query('checkpoint');
  await installation.until(id, {
    slot: { status: 'lost', walRetentionRemainingBytes: null },
    findings: [{ code: 'slot_lost' }],
  });
  await eventually(async () =>
    expect((await readHistory(store, id, '15m')).points.at(-1)).toMatchObject({
      retainedBytes: null,
      walRetentionRemainingBytes: 0,
    }),
  );
  await limit('-1');

  await Promise.all([recreateSlot(store, id), recreateSlot(store, id)]);
  await installation.untilLive(id);
  expect(await to.value('select count(*)::int from orders')).toBe(1);
  expect(await restarts()).toBe(1);
  await expect(recreateSlot(store, id)).rejects.toMatchObject({ status: 409 });
});

test('a dropped slot is lost, and so is its healthy-looking replacement, even after a stop', async () => {
  const { installation, store, id, slot, from, to, stop } = await liveShop();
  await stop();
  await from.query('select pg_drop_replication_slot($1)', [slot.name]);
  await installation.until(id, { slot: { status: 'lost' }, findings: [{ code: 'slot_lost' }] });
  await from.run(
    'delete from orders where id > 1',
    `select pg_create_logical_replication_slot('${slot.name}', 'pgoutput')`,
  );
  await startPipeline(store, id);
  await installation.until(id, {
    state: 'failed',
    error: { code: 'slot_lost' },
    caughtUp: false,
    findings: [{ code: 'slot_lost' }],
  });
  expect((await listActivity(store, id)).entries[0].message).toMatch(/will not retry.*slot is lost/);
  await expect(restartTables(store, id, { scope: 'all' })).rejects.toMatchObject({ status: 409 });
  await stop();
  await recreateSlot(store, id);
  await installation.untilLive(id);
  expect(await to.value('select count(*)::int from orders')).toBe(1);
});
