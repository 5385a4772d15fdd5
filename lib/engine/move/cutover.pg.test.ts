import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cancelCutover, readCutover, startCutover } from '@/lib/control/moves/manage-cutover';
import { startPipeline } from '@/lib/control/pipelines/lifecycle';
import { readPipeline } from '@/lib/control/pipelines/read-pipelines';
import { asTester } from '@/lib/testing/actors';
import { expectSameRows } from '@/lib/testing/compare-databases';
import { schemaDifferences } from '@/lib/testing/compare-schemas';
import { eventually } from '@/lib/testing/eventually';
import { APPLICATION, REPRINTED, TRADE } from '@/lib/testing/moved-application';
import { postgres18, startPostgresServer, type TestServer } from '@/lib/testing/postgres-server';
import { scratchDir } from '@/lib/testing/scratch';
import { keepWriting } from '@/lib/testing/steady-writes';
import { TestDatabase } from '@/lib/testing/test-database';
import { pipelineProcessPath, slotsOf, TestInstallation } from '@/lib/testing/test-installation';
import { prepareSource, TestPipeline } from '@/lib/testing/test-pipeline';
import { CUTOVER_FAILPOINTS, FAILPOINT_CHANNEL } from '../contract/failpoint';

const SHOP = `create table customers (id serial primary key, email text); insert into customers (email) values ('a');
  create table orders (id serial primary key, customer int references customers, seen int);
  create function touch() returns trigger language plpgsql as $$ begin new.seen = coalesce(new.seen, 0) + 1; return new; end $$;
  create trigger touch before insert on orders for each row execute function touch();`;
const ORDER = 'insert into orders (customer) values (1)';

let old: TestServer;
let modern: TestServer;
beforeAll(async () => {
  [old, modern] = await Promise.all([
    startPostgresServer({ settings: { max_prepared_transactions: 2 } }),
    startPostgresServer({ binDir: postgres18() }),
  ]);
});
afterAll(() => Promise.all([old.destroy(), modern.destroy()]));

/** A pipeline's process that is killed at each failpoint that has a file in `folder`, or frozen if the file says so. */
function processWithFailpoints(folder: string): string {
  const path = join(folder, 'process.mjs');
  writeFileSync(
    path,
    `import { subscribe } from 'node:diagnostics_channel'; import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
     subscribe('${FAILPOINT_CHANNEL}', (name) => {
       const file = ${JSON.stringify(folder)} + '/' + name;
       if (!existsSync(file)) return;
       const signal = readFileSync(file, 'utf8');
       writeFileSync(file + '.pid', String(process.pid)); rmSync(file); process.kill(process.pid, signal);
     });
     await import(${JSON.stringify(pipelineProcessPath())});`,
  );
  return path;
}

async function liveMove(sql: string, asRole?: (to: TestDatabase) => Promise<TestDatabase>) {
  const [from, to, installation] = await Promise.all([
    old.newDatabase(),
    modern.newDatabase(),
    TestInstallation.open(),
  ]);
  await prepareSource(from, sql);
  const { store } = installation;
  const folder = scratchDir();
  const processPath = processWithFailpoints(folder);
  const { id } = await installation.addPipeline({ from, to: (await asRole?.(to)) ?? to }, { purpose: 'move' });
  let runner = await installation.startRunner(processPath);
  await asTester(store, () => startPipeline(store, id));
  await installation.until(id, { state: 'running', tableCounts: { queued: 0, copying: 0, copied: 0, error: 0 } });
  const until = (expected: object) =>
    eventually(async () => {
      const cutover = await readCutover(store.db, id);
      expect(cutover, JSON.stringify(cutover)).toMatchObject(expected);
      return cutover;
    });
  return {
    ...{ from, to, id, store, installation, until },
    begin: (freezeSource = true) => asTester(store, () => startCutover(store, id, freezeSource)),
    arm: (failpoint: string, signal = 'SIGKILL') => writeFileSync(join(folder, failpoint), signal),
    /** Gives the ID of the process that has got there. */
    reached: (failpoint: string) =>
      eventually(async () => {
        expect(existsSync(join(folder, failpoint))).toBe(false);
        return Number(readFileSync(join(folder, `${failpoint}.pid`), 'utf8'));
      }),
    replaceRunner: async () => {
      await runner.stop();
      runner = await installation.startRunner(processPath);
    },
    async expectMoved(differences = []) {
      await until({ state: 'done', steps: Array.from({ length: 8 }, () => ({ state: 'done' })) });
      expect(await schemaDifferences(from, to)).toEqual(differences);
      await expectSameRows(from, to, { publication: 'p', ownColumns: ['euros'] });
      await eventually(async () => expect(await slotsOf(from)).toEqual([]));
    },
  };
}

test('a cutover from 15 to 18 under load goes on after a kill at each step, and loses no commit', async () => {
  const move = await liveMove(APPLICATION);
  const { from, to } = move;
  const stopWriting = keepWriting(from, TRADE, 20);
  await from.query('create index added_later on customers (born)');
  for (const failpoint of CUTOVER_FAILPOINTS) move.arm(failpoint);
  await move.begin();
  for (const failpoint of CUTOVER_FAILPOINTS) {
    await move.reached(failpoint);
    await move.replaceRunner();
  }
  await move.expectMoved([REPRINTED]);
  await stopWriting();

  await expect(from.query(TRADE)).rejects.toThrow(/read-only/);
  expect(await to.value('select count = 2 * (select count(*) from orders) from doubled')).toBe(true);
  expect(await to.value(`select nextval('tickets')::int`)).toBe(500);
  await to.query(TRADE);
  expect((await readPipeline(move.store, move.id)).findings).toEqual([]);

  // As after the state store was restored from a backup that is older than the cutover.
  const revenant = new TestPipeline(from, to, {
    assignment: { pipelineId: move.id, purpose: 'move', epoch: Date.now() + 1e6 },
  });
  revenant.start();
  await eventually(() =>
    expect(revenant.report?.failure).toMatchObject({ code: 'move_finished', nextRetryAt: null }),
  ).finally(() => revenant.kill());

  await from.query(`begin read write; delete from orders where id = 1; commit`);
  await move.installation.until(move.id, { findings: [{ code: 'old_database_written', severity: 'critical' }] });
});

test('without replica mode, triggers and keys wait for the cutover, and go again if that fails or is cancelled', async () => {
  const role = (await old.admin.newRole()).settings.user;
  await modern.admin.query(`create role ${role} login password '${old.admin.settings.password}'`);
  const move = await liveMove(
    `grant create on schema public to ${role}; set role ${role}; ${SHOP} reset role;`,
    async (to) => {
      await to.query(`alter database ${to.name} owner to ${role}`);
      return new TestDatabase(to.port, to.name, role);
    },
  );
  const { from, to } = move;
  const lacksBoth = [
    'table constraint orders_customer_fkey on public.orders is missing',
    'trigger touch on public.orders is missing',
  ];
  const expectGoingOn = async () => {
    await from.query(ORDER);
    await eventually(async () => expect(await schemaDifferences(from, to)).toEqual(lacksBoth));
    await eventually(() => expectSameRows(from, to, { publication: 'p' }));
    await move.installation.until(move.id, { tableCounts: { live: 2 } });
  };
  await expectGoingOn();

  move.arm('cutover-handed-over', 'SIGSTOP');
  await move.begin();
  let pid = await move.reached('cutover-handed-over');
  expect(await schemaDifferences(from, to)).toEqual([]);
  await from.query(`begin read write; update customers set email = 'late'; commit`);
  process.kill(pid, 'SIGCONT');
  await move.until({
    state: 'failed',
    error: { code: 'cutover_source_written', summary: expect.stringContaining('public.customers') },
  });
  await expectGoingOn();

  move.arm('cutover-confirmed', 'SIGSTOP');
  await move.begin();
  pid = await move.reached('cutover-confirmed');
  await asTester(move.store, () => cancelCutover(move.store, move.id));
  await move.until({ state: 'failed', error: { code: 'cutover_cancelled' } });
  process.kill(pid, 'SIGCONT');
  await expectGoingOn();

  await move.begin();
  await move.expectMoved();
});

test('a cutover refuses, before any pause, a prepared transaction, a difference and a forgotten table; with no freeze it waits for the writers', async () => {
  const move =
    await liveMove(`${SHOP} create table scratch (n int); alter table customers add check (email <> 'a') not valid;
    create publication p for table customers, orders`);
  const { from, to } = move;
  await from.query(`begin; ${ORDER}; prepare transaction 'it''s open'`);
  await move.begin();
  const { error } = await move.until({
    state: 'failed',
    frozenAt: null,
    error: { code: 'cutover_prepared_transactions' },
  });
  await from.query(error!.hint!.split('\n\n')[1]);

  await to.query('alter table orders add check (seen > 0)');
  await move.begin();
  await move.until({
    state: 'failed',
    frozenAt: null,
    error: { summary: expect.stringContaining('constraint orders_seen_check on public.orders') },
  });
  await to.query('alter table orders drop constraint orders_seen_check');

  // The first was left out on purpose, and the second came with a migration.
  await from.query(
    'insert into scratch values (1); create table refunds (id int primary key); insert into refunds values (1)',
  );
  await move.begin();
  const { error: forgotten } = await move.until({
    state: 'failed',
    frozenAt: null,
    error: { summary: expect.stringMatching(/would be lost: public.refunds.$/) },
  });
  await from.query(forgotten!.hint!.split('\n\n')[1]);

  const stopWriting = keepWriting(from, `${ORDER}; insert into scratch values (1)`, 200);
  await move.begin(false);
  await eventually(async () =>
    expect((await readCutover(move.store.db, move.id)).steps[1].detail).toMatch(/public.orders.*public.scratch/),
  );
  await from.query('create view late as select 1');
  await stopWriting();
  await move.expectMoved();
  await from.query('select 1 from orders for update');
});
