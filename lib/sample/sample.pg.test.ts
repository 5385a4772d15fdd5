import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { PrivateStore } from '@/lib/cli/private-store';
import { keptSecret } from '@/lib/host/data-folder';
import { freePort } from '@/lib/host/free-port';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { withConnection } from '@/lib/postgres/connection/connection';
import { wantSample } from '@/lib/store/sample/sample';
import { connectStore } from '@/lib/store/store';
import { eventually } from '@/lib/testing/eventually';
import { scratchDir } from '@/lib/testing/scratch';
import { apiClient, stillAlive, TailraceProcess } from '@/lib/testing/tailrace-process';

const dataDir = scratchDir();
const variables = {
  PORT: await freePort(),
  TAILRACE_DATA_DIR: dataDir,
  TAILRACE_TOKEN: 'the-token-of-the-sample-test',
};
const api = apiClient(variables.PORT, variables.TAILRACE_TOKEN);
const patiently = { timeoutMs: 90_000, everyMs: 250 };
let tailrace;
let pipelineId;

async function start() {
  tailrace = new TailraceProcess(['start'], variables);
  await tailrace.ready();
}

function until(check) {
  return eventually(async () => check(await api('GET', `pipelines/${pipelineId}`)), patiently);
}

function untilSample(expected) {
  return eventually(async () => {
    const sample = await api('GET', 'sample');
    expect(sample).toMatchObject(expected);
    return sample;
  }, patiently);
}

async function setTrouble(trouble, wanted) {
  await api('PUT', `sample/troubles/${trouble}`, { wanted });
  await untilSample({ troubles: { [trouble]: { wanted, active: wanted } } });
}

async function valueAt({ host, port, otherHosts, database, user }, sql) {
  const password = readFileSync(join(dataDir, 'sample-password'), 'utf8').trim();
  const settings = { host, port, otherHosts, database, user, password, sslMode: 'disable' } as const;
  const { rows } = await withConnection(settings, { applicationName: 'test' }, (client) => client.query(sql));
  return Number(Object.values(rows[0] ?? {})[0]);
}

/** Every table is Live, and a payment made from now on arrives. */
async function expectHealthy() {
  const newest = 'select max(order_id) from public.payments';
  const { sourceId, destination } = await until((pipeline) => {
    expect(pipeline.state).toBe('running');
    expect(pipeline.tables.map(({ state }) => state)).toEqual(Array(9).fill('live'));
    return pipeline;
  });
  const latest = await valueAt(await api('GET', `sources/${sourceId}`), newest);
  await eventually(async () => expect(await valueAt(destination, newest)).toBeGreaterThan(latest), patiently);
}

beforeAll(start);
afterAll(() => tailrace.kill());

test('is created despite a kill -9 half-way, and its tables go from Queued through Copying to Live', async () => {
  await api('POST', 'sample');
  await eventually(() => tailrace.member(/sample-source/), { everyMs: 10 });
  await tailrace.kill();
  await start();
  ({ pipelineId } = await untilSample({ state: 'ready' }));
  await until(({ tables }) => expect(tables.map(({ state }) => state)).toContain('queued'));
  await until(({ tables }) =>
    expect(tables.filter(({ state, copy }) => state === 'copying' && copy?.rowsCopied > 0)).not.toEqual([]),
  );
  await expectHealthy();
});

test('a write burst builds up lag', async () => {
  await setTrouble('write_burst', true);
  await until(({ slot }) => expect(slot.waitingToSyncBytes).toBeGreaterThan(10 * 1024 ** 2));
  await setTrouble('write_burst', false);
  await expectHealthy();
});

test('a rejected table fails alone, and catches up when its constraint is dropped by hand', async () => {
  await setTrouble('rejected_table', true);
  await until(({ tables }) => {
    expect(tables.filter(({ state }) => state !== 'live')).toMatchObject([
      { name: 'payments', state: 'error', error: { message: expect.stringContaining('no_wallet_payments') } },
    ]);
  });
  const { destination } = await api('GET', `pipelines/${pipelineId}`);
  await valueAt(destination, 'alter table public.payments drop constraint no_wallet_payments');
  await untilSample({ troubles: { rejected_table: { wanted: false, active: false } } });
  await expectHealthy();
});

test('an outage fails the pipeline, and outlasts kill -9 until it is undone', async () => {
  await setTrouble('destination_outage', true);
  const { destination } = await until((pipeline) => {
    expect(pipeline.state).toBe('failed');
    return pipeline;
  });
  await tailrace.kill();
  await start();
  await expect(valueAt(destination, 'select 1')).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  await setTrouble('destination_outage', false);
  await expectHealthy();
});

test('a lost slot blocks the pipeline until it is recreated', async () => {
  await setTrouble('lost_slot', true);
  await until((pipeline) => expect(pipeline).toMatchObject({ slot: { status: 'lost' }, error: { code: 'slot_lost' } }));
  await setTrouble('lost_slot', false);
  await until((pipeline) => expect(pipeline).toMatchObject({ state: 'running', slot: { status: 'reserved' } }));
});

test('a switchover moves the shop and the pipeline, and does to the slot what it said it would', async () => {
  const { synchronisesSlots } = await untilSample({ troubles: { switchover: { unavailable: null } } });
  await setTrouble('switchover', true);
  if (!synchronisesSlots) {
    await until(({ error }) =>
      expect(error).toMatchObject({
        code: 'slot_lost',
        message: expect.stringContaining('Another server has become the primary'),
      }),
    );
    await api('POST', `pipelines/${pipelineId}/recreate-slot`);
  }
  await until((pipeline) => expect(pipeline).toMatchObject({ state: 'running', slot: { status: 'reserved' } }));
  const [source] = await api('GET', 'sources');
  const newest = () => valueAt(source, 'select max(id) from public.page_views');
  const before = await newest();
  await eventually(async () => expect(await newest()).toBeGreaterThan(before), patiently);
  expect(await valueAt(source, 'select inet_server_port()')).toBe(source.otherHosts[0].port);
  await untilSample({ troubles: { switchover: { wanted: false, active: false } } });
});

test('a small WAL budget brings the warning, and undoing it puts everything back even once the slot is gone', async () => {
  await untilSample({ troubles: { wal_budget: { unavailable: null } } });
  await setTrouble('wal_budget', true);
  const { sourceId, settings } = await until((pipeline) => {
    expect(pipeline).toMatchObject({ state: 'stopped', settings: { maxWalBytes: expect.any(Number) } });
    return pipeline;
  });
  // The shop alone would take a minute to get there.
  const source = { ...(await api('GET', `sources/${sourceId}`)), user: 'postgres' };
  const slot = `from pg_replication_slots where slot_name = '${mainSlotName(pipelineId)}'`;
  const missingBytes = `greatest(0.8 * ${settings.maxWalBytes} - (pg_current_wal_lsn() - restart_lsn), 0)::int`;
  await valueAt(source, `select pg_logical_emit_message(true, 'test', repeat('x', ${missingBytes})) ${slot}`);
  await until(({ findings }) => expect(findings.map(({ code }) => code)).toContain('slot_at_risk'));
  // A runner watches a slot for a good while before it drops it, and has its own tests for that.
  await valueAt(source, `select pg_drop_replication_slot(slot_name) ${slot}`);
  await setTrouble('wal_budget', false);
  await until((pipeline) =>
    expect(pipeline).toMatchObject({
      state: 'running',
      slot: { status: 'reserved' },
      settings: { maxWalBytes: 'auto' },
    }),
  );
});

test("is kept while a pipeline of the operator's own uses it", async () => {
  const { sourceId, publication } = await api('GET', `pipelines/${pipelineId}/summary`);
  const destination = { type: 'duckdb', database: 'mine' };
  const { id } = await api('POST', 'pipelines', { name: 'Mine', sourceId, publication, destination });
  for (const path of ['sample', `pipelines/${pipelineId}`])
    await expect(api('DELETE', path)).rejects.toThrow(/409.*sample_in_use.*Mine/);

  // As if the pipeline had been made just after the request to remove the sample.
  const secretKey = keptSecret(dataDir, 'secret-key');
  const store = connectStore({ databaseUrl: new PrivateStore(dataDir).runningUrl(), secretKey, dataDir });
  onTestFinished(() => store.close());
  await wantSample(store.db, false);
  await untilSample({ state: 'failed', error: expect.stringContaining('in use by "Mine"') });
  expect(await api('GET', 'pipelines')).toHaveLength(2);
  await api('DELETE', `pipelines/${id}`);
});

test('is removed in the middle of a copy, leaving no record, process or file', async () => {
  const servers = tailrace.family().filter(({ command }) => command.includes('/sample-'));
  expect(servers).toHaveLength(3);
  await api('DELETE', 'sample');
  await untilSample({ state: 'absent' });
  expect([await api('GET', 'pipelines'), await api('GET', 'sources')]).toEqual([[], []]);
  expect(await api('GET', 'attention')).toEqual({ findings: [], leftovers: [] });
  expect(stillAlive(servers)).toEqual([]);
  expect(readdirSync(dataDir).filter((name) => name.startsWith('sample-'))).toEqual([]);
});

test('moves to other ports when its own are taken, and goes with its pipeline', async () => {
  await api('POST', 'sample');
  ({ pipelineId } = await untilSample({ state: 'ready' }));
  const [[source], { destination }] = await Promise.all([api('GET', 'sources'), api('GET', `pipelines/${pipelineId}`)]);
  const family = tailrace.family();
  // With its runner dead, the main process has to stop the sample's servers itself.
  process.kill(tailrace.member(/runner\.js/).pid, 'SIGKILL');
  expect(await tailrace.interrupt()).toBe(0);
  await eventually(() => expect(stillAlive(family)).toEqual([]));

  const squatters = [source, destination].map(({ port }) =>
    createServer((socket) => socket.destroy()).listen(port, '127.0.0.1'),
  );
  onTestFinished(() => squatters.forEach((squatter) => squatter.close()));
  await start();
  await until(({ tables }) => expect(tables.map(({ state }) => state)).toContain('live'));

  await api('DELETE', `pipelines/${pipelineId}`);
  await untilSample({ state: 'absent' });
  expect(await api('GET', 'sources')).toEqual([]);
});
