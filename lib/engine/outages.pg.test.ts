import { rmSync, writeFileSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { newDestinationDatabase, newSourceDatabase } from '@/lib/testing/shared-servers';
import { BANK, keepWriting, TRANSFER } from '@/lib/testing/steady-writes';
import { startProxy } from '@/lib/testing/tcp-proxy';
import { livePipeline, newPipeline } from '@/lib/testing/test-pipeline';

async function ownServer(context, options?) {
  const server = await startPostgresServer(options);
  context.onTestFinished(() => server.destroy());
  return server;
}

/** Copies the stopped server's files, and returns a function that puts them back. */
async function backUp(server) {
  const backup = `${server.dataDir}.backup`;
  await server.stop();
  execFileSync('cp', ['-a', server.dataDir, backup]);
  await server.start();
  return async ({ asStandby = false } = {}) => {
    await server.stop();
    rmSync(server.dataDir, { recursive: true });
    execFileSync('mv', [backup, server.dataDir]);
    if (asStandby) writeFileSync(join(server.dataDir, 'standby.signal'), '');
    await server.start();
  };
}

const untilFailed = (pipeline, failure) =>
  eventually(() => expect(pipeline.report).toMatchObject({ state: 'failed', failure }), { timeoutMs: 60_000 });

describe.concurrent('the pipeline recovers by itself from', () => {
  test('a destination so slow that it outlasts wal_sender_timeout', async (context) => {
    const pipeline = await livePipeline(BANK, { context });
    await pipeline.destination.query(`
      create function stall() returns trigger language plpgsql as $$ begin perform pg_sleep(33); return new; end $$;
      create trigger stall after update on accounts for each row when (new.note = 'slow') execute function stall();
      alter table accounts enable always trigger stall`);
    await pipeline.source.run(
      `update accounts set note = 'slow' where id = 1`,
      'insert into ledger select 1, 0 from generate_series(1, 250000)',
    );
    await pipeline.converge({ timeoutMs: 90_000 });
    expect(pipeline.report.incidentCount).toBe(0);
    expect(pipeline.events.map(({ code }) => code)).toContain('slow_destination');
  });

  test('a destination whose every write takes over a second, under steady writes', async (context) => {
    const pipeline = await livePipeline(BANK, { context });
    await pipeline.destination.query(`
      create function stall() returns trigger language plpgsql as $$ begin perform pg_sleep(1.1); return null; end $$;
      create trigger stall after insert on ledger execute function stall();
      create trigger stall after update on accounts execute function stall();
      alter table ledger enable always trigger stall; alter table accounts enable always trigger stall`);
    await pipeline.pause('ledger');
    await pipeline.untilTable('ledger', 'paused');
    const stopWriting = keepWriting(pipeline.source, TRANSFER, 50);
    await eventually(() => expect(pipeline.table('accounts').updates).toBeGreaterThan(0));
    await pipeline.pause();
    await eventually(() => expect(pipeline.table('ledger')).toMatchObject({ state: 'live', slot: null }), {
      timeoutMs: 90_000,
    });
    await stopWriting();
    await pipeline.converge();
  });

  test.for(['source', 'destination'])('a half-open connection to the %s', async (side, context) => {
    const databases = { source: await newSourceDatabase(), destination: await newDestinationDatabase() };
    const proxy = await startProxy(databases[side].port);
    context.onTestFinished(() => proxy.close());
    const proxied = { ...databases[side].settings, port: proxy.port };
    const route = side === 'source' ? { assignment: { source: proxied } } : { destinationConnection: proxied };
    const pipeline = await livePipeline(BANK, { ...databases, ...route, context });
    proxy.abandonConnections();
    await pipeline.source.query(TRANSFER);
    await pipeline.converge({ timeoutMs: 90_000 });
    expect(pipeline.events.map(({ code }) => code)).toContain(`${side}_unreachable`);
  });

  test.for([
    ['source', 'crash'],
    ['source', 'stop'],
    ['destination', 'crash'],
  ])("the %s's %s under load, as one incident", async ([side, how], context) => {
    const server = await ownServer(context);
    const pipeline = await livePipeline(BANK, { [side]: await server.newDatabase(), context });
    const stopWriting = keepWriting(pipeline.source);
    await eventually(() => expect(pipeline.table('ledger').inserts).toBeGreaterThan(0));
    await server[how]();
    await untilFailed(pipeline, { code: `${side}_unreachable`, attempts: 2, nextRetryAt: expect.any(String) });
    await server.start();
    await eventually(() => expect(pipeline.report.state).toBe('running'));
    await stopWriting();
    await pipeline.converge();
    expect(pipeline.loadsOf('ledger')).toBe(1);
    expect(pipeline.events.filter(({ code }) => code === 'pipeline_recovered')).toHaveLength(1);
  });

  test.for(['a change', 'a copy'])(
    'a full disk under %s, and only once that has been written',
    async (work, context) => {
      const pipeline = await livePipeline(BANK, { context });
      const recoveries = () => pipeline.events.filter(({ code }) => code === 'pipeline_recovered');
      await pipeline.stop();
      // Like a full disk, it takes the writes that fit into the pages that exist.
      await pipeline.destination.query(`
      create function has_room() returns bool language plpgsql as $$ begin raise sqlstate '53100'; end $$;
      alter table ledger add constraint room check (has_room()) not valid`);
      await pipeline.source.run(
        `update accounts set note = repeat(note, 40)`,
        `update accounts set note = note || 'x'`,
        'insert into ledger values (1, 0)',
      );
      await (work === 'a copy' ? pipeline.restartTable('ledger') : pipeline.start());
      await untilFailed(pipeline, { code: 'destination_disk_full', attempts: 3 });
      expect([recoveries().length, pipeline.report.incidentCount]).toEqual([0, 1]);
      await eventually(() => pipeline.destination.query('alter table ledger drop constraint room'));
      await pipeline.converge();
      expect(recoveries()).toHaveLength(1);
    },
  );

  test('a failover to a standby that has the slot and every change', async (context) => {
    const server = await ownServer(context);
    const pipeline = await livePipeline(BANK, { source: await server.newDatabase(), context });
    await pipeline.stop();
    await (
      await backUp(server)
    )({ asStandby: true });
    await server.admin.query('select pg_promote()');
    await pipeline.source.query(TRANSFER);
    pipeline.start();
    await pipeline.converge();
    expect(pipeline.loadsOf('ledger')).toBe(1);
  });

  test('a publication that is missing for a while, or away under another name', async (context) => {
    const pipeline = await livePipeline(BANK, { context });
    await pipeline.source.run('alter publication p rename to q', TRANSFER);
    await untilFailed(pipeline, { code: 'publication_missing' });
    await pipeline.source.run('alter publication q rename to p', TRANSFER);
    await pipeline.converge({ timeoutMs: 60_000 });
  });

  test('a source with fewer free slots than workers', async (context) => {
    const server = await ownServer(context, { settings: { max_replication_slots: 2 } });
    const tables = Array.from({ length: 6 }, (_, n) => `create table t${n} as select ${n} as id;`).join('');
    const pipeline = await livePipeline(tables, { source: await server.newDatabase(), context });
    expect(pipeline.events.filter(({ level }) => level === 'error')).toEqual([]);
  });
});

describe.concurrent('a gap is never skipped: the slot counts as lost after', () => {
  async function expectBlockedThenRecreated(pipeline, why: RegExp) {
    const stored = () => pipeline.destination.query('select * from ledger');
    const before = await stored();
    pipeline.start();
    await untilFailed(pipeline, { code: 'slot_lost', summary: expect.stringMatching(why), nextRetryAt: null });
    expect(await stored()).toEqual(before);
    await pipeline.stop();
    pipeline.assignment.slotGeneration++;
    pipeline.start();
    await pipeline.converge();
  }

  async function streamOneMore(pipeline) {
    await pipeline.source.query(TRANSFER);
    await pipeline.converge();
    await pipeline.stop();
  }

  test('the destination is restored from an older backup', async (context) => {
    const server = await ownServer(context);
    const pipeline = await livePipeline(BANK, { destination: await server.newDatabase(), context });
    const restore = await backUp(server);
    await streamOneMore(pipeline);
    await restore();
    await expectBlockedThenRecreated(pipeline, /ahead of the destination/);
  });

  test('a standby that was behind is promoted and writes past the checkpoint', async (context) => {
    const server = await ownServer(context);
    const pipeline = await livePipeline(BANK, { source: await server.newDatabase(), context });
    const restore = await backUp(server);
    await streamOneMore(pipeline);
    await restore({ asStandby: true });
    await server.admin.query('select pg_promote()');
    await pipeline.source.query('insert into ledger select 1, 0 from generate_series(1, 20000)');
    await expectBlockedThenRecreated(pipeline, /no longer has/);
  });

  test.for([
    ['changes that the destination has', TRANSFER, 'create table later ()'],
    ['an idle stretch, in which it now has changes', 'create table lost as select generate_series(1, 1000)', TRANSFER],
  ])(
    'the source is put back from a snapshot, loses %s, and writes past the checkpoint',
    async ([, lost, since], context) => {
      const server = await ownServer(context);
      const source = await server.newDatabase();
      const pipeline = await livePipeline(`${BANK}; create publication p for table accounts, ledger`, {
        source,
        context,
      });
      await source.query(TRANSFER);
      await pipeline.converge();
      const restore = await backUp(server);
      await source.run(lost, 'select pg_switch_wal()');
      await pipeline.converge();
      await pipeline.kill();
      await restore();
      await source.run(since, ...Array(2).fill('create table pad (); drop table pad; select pg_switch_wal()'));
      await expectBlockedThenRecreated(pipeline, /gone back in time/);
    },
  );

  test('it is made again under its name; and one Recreate slot covers one loss', async (context) => {
    const pipeline = await livePipeline(BANK, { context });
    const slot = mainSlotName(pipeline.assignment.pipelineId);
    const drop = () => eventually(() => pipeline.source.query('select pg_drop_replication_slot($1)', [slot]));
    await pipeline.stop();
    await drop();
    await pipeline.source.run(TRANSFER, `select pg_create_logical_replication_slot('${slot}', 'pgoutput')`);
    await expectBlockedThenRecreated(pipeline, /replaced/);
    await pipeline.stop();
    await drop();
    await expectBlockedThenRecreated(pipeline, /no longer exists/);
  });

  test('Postgres invalidates it, which the standing policy cures unasked', async (context) => {
    const server = await ownServer(context, { walSegmentMb: 1, settings: { max_slot_wal_keep_size: '8MB' } });
    const settings = { invalidatedSlotBehavior: 'recreate' };
    const pipeline = await livePipeline(BANK, { source: await server.newDatabase(), settings, context });
    await pipeline.stop();
    await pipeline.source.run(...Array(12).fill(`${TRANSFER}; select pg_switch_wal()`), 'checkpoint');
    pipeline.start();
    await pipeline.converge();
    expect(pipeline.events).toContainEqual(expect.objectContaining({ code: 'slot_recreated', notable: true }));
  });
});

describe.concurrent('the source is not held up', () => {
  test('by the copy of a table with no key that DDL has queued behind', async (context) => {
    const pipeline = await newPipeline(
      `create table t (id int, v text); insert into t select n, repeat('x', 1000) from generate_series(1, 25000) n`,
      { context },
    );
    // Loading stalls at the destination, after the source's table has been locked.
    await pipeline.destination.query(`
      create function stall() returns event_trigger language plpgsql as $$ begin
        if current_query() like '%_load_%' then set local lock_timeout = 0; perform pg_advisory_xact_lock_shared(1); end if; end $$;
      create event trigger stall on ddl_command_start when tag in ('CREATE TABLE') execute function stall()`);
    const gate = await pipeline.destination.connect();
    await gate.query('select pg_advisory_lock(1)');
    pipeline.start();
    await eventually(async () =>
      expect(
        await pipeline.destination.query(
          `select from pg_locks where locktype = 'advisory' and objid = 1 and not granted`,
        ),
      ).toHaveLength(1),
    );
    await pipeline.source.run('alter table t add c int default 1', 'insert into t values (0)');
    await gate.end();
    await pipeline.converge();
    expect(pipeline.events.map(({ summary }) => summary)).toContainEqual(expect.stringMatching(/gave way/));
  });

  test('by a slot that was waiting for a transaction when the pipeline stopped', async (context) => {
    const server = await ownServer(context);
    const pipeline = await newPipeline(BANK, { source: await server.newDatabase(), context });
    const open = await pipeline.source.connect();
    await open.query(`begin; ${TRANSFER}`);
    pipeline.start();
    await eventually(() =>
      expect(pipeline.events.map(({ summary }) => summary)).toContainEqual(
        expect.stringContaining(`process ${open.processID}`),
      ),
    );
    await pipeline.stop();
    await eventually(async () => expect(await pipeline.slots()).toEqual([]));
    await open.end();
  });

  test('for ever: after enough attempts and time the pipeline gives up', async (context) => {
    const settings = { giveUpAfterAttempts: 2, giveUpAfterMs: 2500 };
    const destination = await newDestinationDatabase();
    const destinationConnection = { ...destination.settings, password: 'wrong' };
    const pipeline = await newPipeline(BANK, { destination, destinationConnection, settings, context });
    pipeline.start();
    await eventually(() => expect(pipeline.report?.state).toBe('gave_up'));
    expect(pipeline.report.failure).toMatchObject({ code: 'destination_password_refused', nextRetryAt: null });
    expect(pipeline.report.incidentCount).toBe(1);
  });
});
