import { execFile } from 'node:child_process';
import { chownSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '@/lib/host/free-port';
import { postgresOwner } from '@/lib/host/postgres/owner';
import { startBankPipeline } from '@/lib/testing/bank-pipeline';
import { eventually } from '@/lib/testing/eventually';
import { scratchDir } from '@/lib/testing/scratch';
import { apiClient, CHECKOUT, TailraceProcess } from '@/lib/testing/tailrace-process';

const TOKEN = 'a-token-chosen-by-the-operator';

async function npm(cwd, ...args) {
  return (await promisify(execFile)('npm', args, { cwd, maxBuffer: 2 ** 24 })).stdout;
}

// It fetches from the registry, so it runs only in `npm run test:package`.
test.runIf(process.env.TEST_PACKAGE)('the tarball runs from an empty folder', { timeout: 400_000 }, async () => {
  const [folder, dataDir, port] = [scratchDir(), scratchDir(), await freePort()];
  const [{ filename, files }] = JSON.parse(await npm(CHECKOUT, 'pack', '--json', '--pack-destination', folder));
  expect(
    files.map(({ path }) => path).filter((path) => /\.test\.tsx?$|\.map$|cache\/|testing\/|\.env/.test(path)),
  ).toEqual([]);
  await npm(
    folder,
    'install',
    '--prefix',
    folder,
    '--prefer-offline',
    '--no-audit',
    '--no-fund',
    join(folder, filename),
  );

  // As a user who cannot write to the installation, where there is one to be had.
  const owner = postgresOwner();
  if (owner) chownSync(dataDir, owner.uid, owner.gid);
  const variables = { PORT: port, TAILRACE_DATA_DIR: dataDir, TAILRACE_TOKEN: TOKEN };
  const tailrace = new TailraceProcess([join(folder, 'node_modules/.bin/tailrace'), 'start'], variables, {
    cwd: '/',
    ...owner,
  });
  onTestFinished(() => tailrace.kill());
  await tailrace.ready();

  const api = apiClient(port, TOKEN);
  const { id, sourceId } = await startBankPipeline(api);
  const destination = { type: 'duckdb', database: 'bank' };
  const duckdb = await api('POST', 'pipelines', { name: 'analytics', sourceId, publication: 'p', destination });
  await api('POST', `pipelines/${duckdb.id}/start`);
  await eventually(async () => {
    const ingests = (await api('GET', 'cdc-ingests')).filter(({ stream_name }) => stream_name === 'analytics');
    const merged = { phase: 'streaming', last_cascade_time: expect.any(String), cascade_leftover_tablets: 0 };
    expect(ingests).toMatchObject([merged, merged]);
  });

  const origin = `http://127.0.0.1:${port}`;
  const login = await fetch(`${origin}/login?token=${TOKEN}`, { redirect: 'manual' });
  const headers = { cookie: login.headers.get('set-cookie').split(';')[0] };
  const page = await (await fetch(`${origin}/database/replication/${id}`, { headers })).text();
  expect(page).toContain('accounts');
  const assets = new Set(page.match(/\/_next\/static\/[^"\\]+/g));
  expect([...assets].some((path) => path.endsWith('.js'))).toBe(true);
  for (const path of [...assets, '/icon.svg']) expect([path, (await fetch(origin + path)).status]).toEqual([path, 200]);

  expect(await tailrace.interrupt()).toBe(0);
  expect(tailrace.stderr).toBe('');
});
