import { expect, onTestFinished, test } from 'vitest';
import { STANDS_STILL_AFTER_MS } from '@/lib/model/failover/hosts';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { HostWatch } from '@/lib/runner/host-watch';
import { recordSourceHosts, selectSourceHosts } from '@/lib/store/failover/hosts';
import { selectKnownReplicas } from '@/lib/store/monitoring/replicas';
import { findSource } from '@/lib/store/sources/sources';
import { untilSynced } from '@/lib/testing/cluster';
import { eventually } from '@/lib/testing/eventually';
import { postgres18, startPostgresServer } from '@/lib/testing/postgres-server';
import { cutOff, follow, onServer, promote, startStandby, switchOver } from '@/lib/testing/standby-server';
import { newShop, slotsOf, TestInstallation } from '@/lib/testing/test-installation';
import { readLiveNow } from '../monitoring/live-readings';
import { readAttention } from '../monitoring/read-attention';
import { readReplication } from '../monitoring/read-replication';
import { stopPipeline } from '../pipelines/lifecycle';
import { listActivity, readPipelineSummary } from '../pipelines/read-pipelines';
import { recreateSlot } from '../pipelines/recreate-slot';
import { updatePipeline } from '../pipelines/update-pipeline';
import { updateSource } from '../sources/manage-sources';
import { compareSourceHistory } from './compare-source-history';
import { readFailoverReadiness } from './read-readiness';

/** As psql would: a statement at a time, and with `\gexec` the statements that one gives. */
async function runInPsql(server, script) {
  for (const [, statement, end] of script.matchAll(/(.+?)(;|\\gexec)$/gms)) {
    const rows = await server.admin.query(statement);
    if (end !== ';') await server.admin.run(...rows.flatMap(Object.values));
  }
}

/** A live pipeline from a primary that has a standby. The source lists only the primary. */
async function setUp(binDir) {
  const settings = { wal_keep_size: '32MB', wal_retrieve_retry_interval: '200ms' };
  const first = await startPostgresServer({ binDir, settings, walSegmentMb: 1 });
  const ends = await newShop({ from: await first.newDatabase() });
  const second = await startStandby(first, 'second');
  onTestFinished(() => Promise.all([first.destroy(), second.destroy()]).then(() => undefined));
  const installation = await TestInstallation.open();
  await installation.startRunner();
  const { store } = installation;
  const { id, sourceId } = await installation.addLivePipeline(ends);

  /** Does the runner's next look at the hosts now, instead of waiting for it. */
  const afterLook = (check) =>
    eventually(async () => {
      const [source, watch] = [await findSource(store.db, sourceId), new HostWatch(store)];
      watch.look(source, (await readLiveNow(store, source)).reading ?? undefined);
      await watch.close();
      return check();
    });
  return {
    ...{ ...ends, first, second, installation, store, id, sourceId, afterLook },
    listBoth: () =>
      updateSource(store, sourceId, {
        connectionString: ends.from.url.replace(`:${first.port}`, `:${first.port},127.0.0.1:${second.port}`),
      }),
    untilFinding: (code) =>
      afterLook(async () => {
        const { findings } = await readPipelineSummary(store, id);
        expect(findings.map((finding) => finding.code)).toContain(code);
        return findings.find((finding) => finding.code === code);
      }),
    async stop() {
      await stopPipeline(store, id);
      await installation.until(id, { state: 'stopped' });
    },
  };
}

const sqlOf = ({ nextStep }) => nextStep.split('\n\n')[1];

test("on Postgres 18 the page's SQL makes a pipeline ready, and each finding's SQL cures it", async () => {
  const { first, second, from, to, store, id, sourceId, afterLook, listBoth, untilFinding } = await setUp(postgres18());
  const untilReadiness = (expected) =>
    afterLook(async () => {
      const readiness = await readFailoverReadiness(store, id);
      expect(readiness).toMatchObject(expected);
      return readiness;
    });
  const prepare = async (primary, { steps }) => {
    for (const { where, sql } of steps.filter((step) => step.sql))
      await runInPsql(where === 'On the primary' ? primary : primary === first ? second : first, sql);
  };
  const { password } = from.settings;
  await runInPsql(
    second,
    `alter system set primary_conninfo = 'postgresql://postgres:${password}@127.0.0.1:${first.port}';\nselect pg_reload_conf();`,
  );
  await untilReadiness({ verdict: 'unknown', standbys: [{ name: 'second', isListed: false }] });

  await listBoth();
  const unprepared = await untilReadiness({
    verdict: 'not_ready',
    standbys: [{ reason: 'It has no copy of the slot.' }],
  });
  expect(JSON.stringify([unprepared, await selectSourceHosts(store.db, [sourceId])])).not.toContain(password);
  await prepare(first, unprepared);
  await untilSynced(second, first, [mainSlotName(id)]);
  await untilReadiness({ verdict: 'ready', steps: [] });

  await runInPsql(second, `alter system set synchronized_standby_slots = 'inherited';\nselect pg_reload_conf();`);
  await eventually(async () => expect(await selectKnownReplicas(store.db, [sourceId])).toHaveLength(1));
  await first.stop();
  await promote(second);
  await onServer(second, from).query('insert into orders values (101, 1)');
  const waiting = await untilFinding('waiting_for_standby');
  expect(await to.value('select max(id) from orders')).toBe(100);
  await runInPsql(second, sqlOf(waiting));
  await eventually(async () => expect(await to.value('select max(id) from orders')).toBe(101));
  await afterLook(async () => expect((await readReplication(store, sourceId)).replicas).toEqual([]));

  await follow(first, second);
  await prepare(
    second,
    await untilReadiness({ verdict: 'unknown', steps: expect.arrayContaining([expect.anything()]) }),
  );
  const left = await untilFinding('slot_left_behind');
  expect(left.message).toContain('stops that standby from synchronising');
  await runInPsql(first, sqlOf(left));
  await untilSynced(first, second, [mainSlotName(id)]);
  await untilReadiness({ verdict: 'ready' });
}, 180_000);

test('a stopped pipeline is told the truth about a standby, an old slot, lost commits and two primaries', async () => {
  const { first, second, from, to, installation, store, id, sourceId, afterLook, listBoth, untilFinding, stop } =
    await setUp(undefined);
  await stop();
  await switchOver(first, second);

  await untilFinding('source_is_standby');
  expect(await readPipelineSummary(store, id)).toMatchObject({
    slot: { status: 'unknown' },
    findings: [{ code: 'source_is_standby' }],
  });
  await expect(recreateSlot(store, id)).rejects.toMatchObject({ body: { code: 'source_is_standby' } });

  await listBoth();
  await untilFinding('slot_lost');
  expect(await compareSourceHistory(store, id)).toEqual({ verdict: 'continues', reason: null });

  await eventually(async () => {
    const [{ hosts }] = await selectSourceHosts(store.db, [sourceId]);
    hosts[0].server.slots[0].stillSinceMs -= STANDS_STILL_AFTER_MS;
    await recordSourceHosts(store.db, sourceId, hosts);
    expect((await readPipelineSummary(store, id)).findings.map(({ code }) => code)).toContain('slot_left_behind');
  });
  await afterLook(async () => expect(await slotsOf(from)).toEqual([mainSlotName(id)]));
  await updatePipeline(store, id, { settings: { maxWalBytes: 16 * 2 ** 20 } });
  await second.admin.query(
    `select pg_logical_emit_message(false, 'test', repeat('x', 17 * 1024 * 1024)), pg_switch_wal()`,
  );
  await afterLook(async () => expect(await slotsOf(from)).toEqual([]));
  await eventually(async () => expect(JSON.stringify(await listActivity(store, id))).toContain('left behind'));

  await recreateSlot(store, id);
  await installation.untilLive(id);
  await cutOff(first);
  await onServer(second, from).query('insert into orders values (101, 1)');
  await eventually(async () => expect(await to.value('select max(id) from orders')).toBe(101));
  await stop();
  await second.crash();
  expect((await compareSourceHistory(store, id)).verdict).toBe('unknown');
  await promote(first);
  expect((await compareSourceHistory(store, id)).verdict).toBe('lacks_commits');

  await second.start();
  await untilFinding('several_primaries');
  expect((await readAttention(store)).findings.filter(({ code }) => code === 'several_primaries')).toHaveLength(1);
}, 180_000);
