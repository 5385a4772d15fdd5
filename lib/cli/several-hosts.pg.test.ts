import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '@/lib/host/free-port';
import { startBankPipeline } from '@/lib/testing/bank-pipeline';
import { eventually } from '@/lib/testing/eventually';
import { scratchDir } from '@/lib/testing/scratch';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { BOOKS_BALANCE, keepWriting, TRANSFER } from '@/lib/testing/steady-writes';
import { apiClient, stillAlive, TailraceProcess } from '@/lib/testing/tailrace-process';
import { slotsOf } from '@/lib/testing/test-installation';

const TOKEN = 'a-token-that-the-hosts-share';
const PIPELINE_PROCESS = /pipeline\.js/;

function signalAll(processes, signal) {
  for (const { pid } of processes) process.kill(pid, signal);
}

test(
  'two runners take a busy pipeline over from one another, when frozen and when killed',
  { timeout: 240_000 },
  async () => {
    const [store, port] = [await newDestinationDatabase(), await freePort()];
    const shared = {
      TAILRACE_DATABASE_URL: store.url,
      TAILRACE_TOKEN: TOKEN,
      TAILRACE_SECRET_KEY: 'a key that the hosts share',
    };
    const launch = (command) => {
      const host = new TailraceProcess([command], { ...shared, PORT: port, TAILRACE_DATA_DIR: scratchDir() });
      onTestFinished(() => host.kill());
      return host.ready();
    };
    // All at once on an empty store, so that each tries to migrate it.
    const [web, ...runners] = await Promise.all(['web', 'runner', 'runner'].map(launch));
    const api = apiClient(port, TOKEN);
    const { id, from, to, expectFlowing } = await startBankPipeline(api);
    const copies = () =>
      to.value(
        `select array(select xmin::text from pg_class where relname in ('accounts', 'ledger') order by relname)`,
      );
    const firstCopies = await copies();
    const stopWriting = keepWriting(from, TRANSFER, 25);
    onTestFinished(stopWriting);

    const hasPipeline = (runner) => runner.family().some(({ command }) => PIPELINE_PROCESS.test(command));
    const [first, second] = runners.sort((a, b) => hasPipeline(b) - hasPipeline(a));
    expect([first, second].map(hasPipeline)).toEqual([true, false]);

    async function expectToBeRunBy(runner) {
      await eventually(() => runner.member(PIPELINE_PROCESS), { timeoutMs: 60_000, everyMs: 1000 });
      const written = await from.value('select count(*)::int from ledger');
      await eventually(async () => expect(await to.value('select count(*)::int from ledger')).toBeGreaterThan(written));
      expect(await to.value(BOOKS_BALANCE)).toBe(true);
      return runner.member(PIPELINE_PROCESS);
    }

    // The whole host, whose connections stay open and hold the slot.
    const frozen = first.family();
    signalAll(frozen, 'SIGSTOP');
    const successor = await expectToBeRunBy(second);
    signalAll(frozen, 'SIGCONT');
    await eventually(() => expect(hasPipeline(first)).toBe(false));
    expect(await expectToBeRunBy(second)).toEqual(successor);

    // The runner alone, whose pipeline's process is left to itself.
    signalAll([second], 'SIGSTOP');
    const third = await expectToBeRunBy(first);
    expect(stillAlive([successor])).toEqual([]);
    signalAll([second], 'SIGCONT');
    expect(await expectToBeRunBy(first)).toEqual(third);

    signalAll([first], 'SIGKILL');
    await expectToBeRunBy(second);
    await eventually(() => expect(stillAlive([third])).toEqual([]));

    await stopWriting();
    await expectFlowing();
    expect(await copies()).toEqual(firstCopies);
    expect(await slotsOf(from)).toEqual([`tailrace_${id}_main`]);
    const family = [web, second].flatMap((host) => host.family());
    expect(await Promise.all([web.interrupt(), second.interrupt()])).toEqual([0, 0]);
    expect(stillAlive(family)).toEqual([]);
    expect(second.stdout).toContain(`tailrace_${id}_main`);
  },
);
