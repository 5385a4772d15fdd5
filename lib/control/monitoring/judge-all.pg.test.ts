import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_THRESHOLDS } from '@/lib/model/alerts/thresholds';
import { checkPublications } from '@/lib/runner/check-publications';
import { writeThresholds } from '@/lib/store/alerts/settings';
import { consumeSlot, PG_RECVLOGICAL } from '@/lib/testing/consumer';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { startStandby } from '@/lib/testing/standby-server';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { startPipeline, stopPipeline } from '../pipelines/lifecycle';
import { readPipelineSummary } from '../pipelines/read-pipelines';
import { createSource } from '../sources/manage-sources';
import { judgeAll } from './judge-all';
import { readReplication } from './read-replication';

const QUICK = {
  lagSeconds: 5,
  stallSeconds: 5,
  transactionSeconds: 5,
  replicaLagSeconds: 5,
  vacuumAgeTransactions: 1000,
};
const containing = (text) => expect.stringContaining(text);
const makeSlot = (name) => `select pg_create_logical_replication_slot('${name}', 'pgoutput')`;
const writeWal = (kb) => `select pg_logical_emit_message(false, 'test', repeat('x', ${kb} * 1024)), txid_current()`;

async function connectTo(database) {
  const client = await database.connect();
  client.on('error', () => undefined);
  onTestFinished(() => client.end());
  return client;
}

test('real trouble on one server gives one finding for each cause', async ({ skip }) => {
  skip(!PG_RECVLOGICAL, 'pg_recvlogical is not installed.');
  const server = await startPostgresServer({ settings: { autovacuum: 'off' } });
  onTestFinished(() => server.destroy());
  const standby = await startStandby(server, 'reports');
  onTestFinished(() => standby.destroy());
  const installation = await TestInstallation.open();
  const { store } = installation;
  const ends = await newShop({ from: await server.newDatabase() });
  const { from } = ends;
  await writeThresholds(store.db, { ...DEFAULT_THRESHOLDS, ...QUICK, lossWarningMinutes: 0, lossCriticalMinutes: 0 });
  await installation.startRunner();
  const { id, sourceId, slot } = await installation.addLivePipeline(ends);
  await createSource(store, { name: 'another database there', connectionString: server.admin.url });
  expect((await judgeAll(store)).findings).toEqual([]);
  const until = (check) =>
    eventually(async () => {
      const judgement = await judgeAll(store);
      check(
        Object.fromEntries(
          judgement.findings.map((one) => [`${one.code} ${one.slot ?? one.replica ?? ''}`.trim(), one]),
        ),
        judgement,
      );
      return judgement;
    });

  await from.run(
    makeSlot('forgotten'),
    `do $$ begin for n in 1..1000 loop perform txid_current(); commit; end loop; end $$`,
  );
  await from.run('create table keyless (a int)', 'create publication theirs for table keyless');
  await checkPublications(store, sourceId);
  await from.run(makeSlot('stuck'), makeSlot('healthy'), 'checkpoint');
  // Its own age would otherwise be old by this test's threshold too.
  await eventually(async () => {
    await from.run('checkpoint', `update users set name = name where id = 1`);
    expect(
      await from.value(`select age(catalog_xmin) from pg_replication_slots where slot_name = $1`, [slot.name]),
    ).toBeLessThan(500);
  });
  await stopPipeline(store, id);
  await installation.until(id, { state: 'stopped' });
  consumeSlot(from.url, 'stuck', { confirms: false });
  consumeSlot(from.url, 'healthy', { confirms: true });
  await standby.admin.query('select pg_wal_replay_pause()');
  const [idler, creator] = [await connectTo(from), await connectTo(from)];
  await idler.query(`begin; insert into users values (999, 'A ROW VALUE')`);
  const creating = creator.query(makeSlot('waiting'));
  creating.catch(() => undefined);
  await from.query(writeWal(17_000));
  const writes = new AbortController();
  onTestFinished(() => writes.abort());
  const writing = (async () => {
    while (await sleep(250, true, { signal: writes.signal }).catch(() => false)) await from.query(writeWal(50));
  })();

  const troubled = await until((findings) => {
    expect(findings).toEqual({
      [`lag_growing ${slot.name}`]: expect.objectContaining({
        pipelineId: id,
        title: containing('the pipeline is stopped'),
      }),
      'stalled stuck': expect.objectContaining({ sourceId }),
      'vacuum_held_back forgotten': expect.objectContaining({ message: containing('catalog_xmin') }),
      // Until it has been created, a slot holds back as much as the oldest other one.
      'vacuum_held_back waiting': expect.anything(),
      held_by_transaction: expect.objectContaining({ message: containing(`Process ${idler.processID} `) }),
      publication_blocks_writes: expect.objectContaining({ message: containing('public.keyless') }),
      'replica_lagging reports': expect.objectContaining({ message: containing('not replaying') }),
    });
  });
  expect(JSON.stringify(troubled.findings)).not.toContain('A ROW VALUE');
  await eventually(async () => {
    const { slots, replicas } = await readReplication(store, sourceId);
    expect(
      Object.fromEntries([...slots, ...replicas].map(({ name, findings }) => [name, findings[0]?.title])),
    ).toMatchObject({
      healthy: 'An open transaction is holding WAL',
      waiting: 'An open transaction blocks a new slot',
      reports: 'A read replica is lagging',
    });
  });

  writes.abort();
  await Promise.all([writing, idler.query('rollback'), creating, standby.admin.query('select pg_wal_replay_resume()')]);
  await from.run(
    'alter table keyless add primary key (a)',
    `select pg_drop_replication_slot(unnest('{forgotten,waiting}'::name[]))`,
  );
  await checkPublications(store, sourceId);
  await startPipeline(store, id);
  await until((_, { isResolved }) => {
    expect(troubled.findings.filter((one) => !isResolved(one))).toMatchObject([{ code: 'stalled' }]);
  });

  await from.run(`alter system set max_slot_wal_keep_size = '16MB'`, 'select pg_reload_conf()', makeSlot('doomed'));
  await stopPipeline(store, id);
  await from.run(writeWal(34_000));
  const { findings } = await until((all) => expect(all['slot_at_risk doomed']).toMatchObject({ severity: 'critical' }));
  const atRisk = findings.find((one) => one.slot === 'doomed');
  await from.run('checkpoint');
  const lost = await until((all) => expect(all).toMatchObject({ 'slot_lost doomed': { severity: 'critical' } }));
  expect(lost.findings.filter((one) => one.slot === 'doomed')).toHaveLength(1);
  expect(lost.isResolved(atRisk)).toBe(false);

  await server.crash();
  const dark = await until((all) => expect(Object.keys(all)).toEqual(['source_unreachable']));
  expect(dark.isResolved(atRisk)).toBe(false);
  expect((await readPipelineSummary(store, id)).findings).toMatchObject([{ code: 'source_unreachable' }]);
});

test('a destination that goes away is one pipeline_failed, until it is back', async () => {
  const installation = await TestInstallation.open();
  const ends = await newShop();
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(ends);
  const allow = (may) => installation.database.query(`alter database ${ends.to.name} allow_connections ${may}`);
  await allow(false);
  await installation.database.query('select pg_terminate_backend(pid) from pg_stat_activity where datname = $1', [
    ends.to.name,
  ]);
  await ends.from.query('update orders set total = 0');
  const { findings } = await installation.until(id, { state: 'failed', findings: [{ code: 'pipeline_failed' }] });
  await allow(true);
  await eventually(async () => expect((await judgeAll(installation.store)).isResolved(findings[0])).toBe(true));
});
