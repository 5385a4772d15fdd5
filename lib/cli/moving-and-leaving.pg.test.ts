import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '@/lib/host/free-port';
import { startBankPipeline } from '@/lib/testing/bank-pipeline';
import { scratchDir } from '@/lib/testing/scratch';
import { apiClient, TailraceProcess } from '@/lib/testing/tailrace-process';
import { TestDatabase } from '@/lib/testing/test-database';
import { slotsOf } from '@/lib/testing/test-installation';

const TOKEN = 'a-token-chosen-by-the-operator';

test(
  'an installation is backed up, moved to a newer Postgres, restored elsewhere, and uninstalled',
  { timeout: 240_000 },
  async () => {
    const [port, home, file] = [await freePort(), scratchDir(), join(scratchDir(), 'tailrace.backup')];
    let dataDir = home;
    function launch(...args) {
      const tailrace = new TailraceProcess(args, { PORT: port, TAILRACE_DATA_DIR: dataDir, TAILRACE_TOKEN: TOKEN });
      onTestFinished(() => tailrace.kill());
      return tailrace;
    }
    async function expectOf(args, exitCode, output) {
      const command = launch(...args);
      const code = await command.exitCode;
      expect(command.stdout + command.stderr).toMatch(output);
      expect(code).toBe(exitCode);
    }
    const api = apiClient(port, TOKEN);

    let running = await launch('start').ready();
    const bank = await startBankPipeline(api);
    const slot = `tailrace_${bank.id}_main`;
    const viewerApi = apiClient(port, (await api('POST', 'tokens', { name: 'wall', role: 'viewer' })).token);
    await expectOf(['backup', file], 0, /only with the key in .*secret-key/);
    expect(statSync(file).mode & 0o077).toBe(0);
    await expectOf(['uninstall', '--yes'], 1, /Tailrace is running/);
    const later = await startBankPipeline(api, 'made later');
    const laterSlot = `tailrace_${later.id}_main`;
    await running.interrupt();
    expect(running.stdout).toMatch(new RegExp(`retain WAL[^]*${slot} +\\| bank +\\| bank +\\| [\\d.]+ \\w*B`));
    await expectOf(['status'], 0, /bank +\| Unknown[^]*No runner is connected/);

    const major = () => Number(readFileSync(join(home, 'state-store/data/PG_VERSION'), 'utf8'));
    const before = major();
    await expectOf(['upgrade-store'], 0, before < 18 ? /has moved from Postgres/ : /no newer version/);
    expect(major()).toBeGreaterThanOrEqual(before < 18 ? before + 1 : before);
    running = await launch('start').ready();
    await bank.expectFlowing();
    expect(await viewerApi('GET', 'pipelines')).toHaveLength(2);
    await running.interrupt();

    dataDir = scratchDir();
    await expectOf(['restore', file], 1, /needs its key/);
    await expectOf(['restore', file, '--key-file', join(home, 'store-password')], 1, /Wrong encryption key/);
    await expectOf(
      ['restore', file, '--key-file', join(home, 'secret-key')],
      0,
      /with 1 pipeline\.\nEvery pipeline is stopped/,
    );
    running = await launch('start').ready();
    expect(await api('GET', 'pipelines')).toMatchObject([{ name: 'bank', state: 'stopped' }]);
    await expect(viewerApi('GET', 'pipelines')).rejects.toThrow(/401.*token_unconfirmed/);
    await api('POST', `pipelines/${bank.id}/start`);
    await bank.expectFlowing();
    const moved = dataDir;
    dataDir = home;
    await expectOf(['uninstall', '--yes'], 1, new RegExp(`${slot} is in use[^]*Nothing was changed`));
    dataDir = moved;
    await api('POST', 'sources', { name: 'made later', connectionString: later.from.url });
    await running.interrupt();
    expect(running.stdout).not.toContain(laterSlot);

    await expectOf(['uninstall'], 1, new RegExp(`would delete 1 pipeline[^]*${slot}`));
    const admin = new TestDatabase(bank.from.port);
    await admin.query(`alter database ${bank.from.name} allow_connections false`);
    await expectOf(['uninstall', '--yes'], 1, /The slots of "bank" are still on[^]*pg_drop_replication_slot/);
    await admin.query(`alter database ${bank.from.name} allow_connections true`);
    await expectOf(
      ['uninstall', '--yes'],
      0,
      new RegExp(`None of their slots is left[^]*does not know[^]*${laterSlot}`),
    );
    expect([await slotsOf(bank.from), await slotsOf(later.from)]).toEqual([[], [laterSlot]]);
    expect(await bank.to.value('select count(*)::int from accounts')).toBe(2000);
    expect(await bank.to.query('select from _tailrace.pipelines')).toEqual([]);
    await later.from.drop();
  },
);
