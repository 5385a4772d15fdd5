import { once } from 'node:events';
import { chmodSync, chownSync, existsSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { spawnSync } from 'node:child_process';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { freePort } from '@/lib/host/free-port';
import { postgresOwner } from '@/lib/host/postgres/owner';
import { scratchDir } from '@/lib/testing/scratch';
import { BOOTSTRAP, stillAlive, TailraceProcess } from '@/lib/testing/tailrace-process';

const owner = postgresOwner();
const ownerCanRun = owner && spawnSync(process.execPath, ['--check', BOOTSTRAP], { ...owner, cwd: '/' }).status === 0;
let dataDir;
let port;

beforeEach(async () => {
  dataDir = join(scratchDir(), 'data');
  port = await freePort();
});

function launch(args, variables = {}, options = {}) {
  const tailrace = new TailraceProcess(args, { PORT: port, TAILRACE_DATA_DIR: dataDir, ...variables }, options);
  onTestFinished(() => tailrace.kill());
  return tailrace;
}

async function expectOneLine(tailrace, line) {
  expect(await tailrace.exitCode).toBe(1);
  expect(tailrace.stderr.trimEnd().split('\n')).toEqual([expect.stringMatching(line)]);
}

async function expectLinkToSignIn(tailrace) {
  const links = tailrace.stdout.match(/http:\S+/g);
  expect(links).toHaveLength(1);
  const response = await fetch(links[0], { redirect: 'manual' });
  expect(response.headers.get('set-cookie')).toMatch(/HttpOnly/i);
}

test('a data folder from its first start to its last query', async () => {
  const first = await launch(['npm', 'start'], { NODE_ENV: 'production' }).ready();
  await expectLinkToSignIn(first);
  for (const secret of ['token', 'secret-key', 'store-password', 'state-store/data']) {
    expect(statSync(join(dataDir, secret)).mode & 0o077).toBe(0);
  }

  await expectOneLine(
    launch(['start'], { PORT: await freePort() }),
    new RegExp(`already running .* at http://127.0.0.1:${port}`),
  );
  const whileRunning = launch(['sql', '--json', 'select count(*) as tables from information_schema.cdc_ingests']);
  expect(await whileRunning.exitCode).toBe(0);
  expect(JSON.parse(whileRunning.stdout)).toEqual([{ tables: 0 }]);
  await expectOneLine(launch(['sql', 'delete from tokens']), /read-only/);

  const family = first.family();
  await first.interrupt();
  expect(stillAlive(family)).toEqual([]);
  expect(first.stderr).toBe('');
  expect(first.stdout).toMatch(/^Tailrace is running/);

  const pidFile = join(dataDir, 'state-store/data/postmaster.pid');
  await expectOneLine(
    launch(['start'], { TAILRACE_SECRET_KEY: 'not the key of the first start' }),
    /Wrong encryption key/,
  );
  expect(existsSync(pidFile)).toBe(false);

  const keyFile = join(dataDir, 'secret-key');
  renameSync(keyFile, `${keyFile}.away`);
  await expectOneLine(launch(['start']), /Wrong encryption key/);
  expect(existsSync(keyFile)).toBe(false);
  renameSync(`${keyFile}.away`, keyFile);

  const whileStopped = launch(['sql', 'select count(*) as tokens from tokens']);
  expect(await whileStopped.exitCode).toBe(0);
  expect(whileStopped.stdout).toBe(' tokens\n--------\n      1\n(1 row)\n');
  expect(existsSync(pidFile)).toBe(false);

  const second = await launch(['start']).ready();
  expect(second.stdout).toContain(readFileSync(join(dataDir, 'token'), 'utf8').trim());
  await expectLinkToSignIn(second);
});

test('a taken port is found before a state store is made', async () => {
  const squatter = createServer().listen(port, '127.0.0.1');
  onTestFinished(() => void squatter.close());
  await once(squatter, 'listening');
  await expectOneLine(launch(['start']), new RegExp(`^Port ${port} is already in use`));
  expect(existsSync(join(dataDir, 'state-store'))).toBe(false);
});

test('an unreachable store is named, and its password is not', async () => {
  const closedPort = await freePort();
  const tailrace = launch(['start'], { TAILRACE_DATABASE_URL: `postgres://u:hunter2@127.0.0.1:${closedPort}/state` });
  await expectOneLine(tailrace, new RegExp(`state store at 127.0.0.1:${closedPort} cannot be reached`));
  expect(tailrace.stderr).not.toContain('hunter2');
});

test('other mistakes get one line each', async () => {
  await expectOneLine(launch(['start'], { PORT: 'eighty' }), /^PORT must be/);
  await expectOneLine(launch(['runner']), /needs TAILRACE_DATABASE_URL and TAILRACE_SECRET_KEY/);
  await expectOneLine(launch(['sql', 'select 1']), /no state store in/);
  writeFileSync(dataDir, '');
  await expectOneLine(launch(['start']), /cannot be used: it is a file/);
});

test.runIf(owner)('as root, a data folder that Postgres cannot reach is explained', async () => {
  chmodSync(join(dataDir, '..'), 0o700);
  await expectOneLine(launch(['start']), /cannot reach .* Set TAILRACE_DATA_DIR/);
});

test.runIf(ownerCanRun)('it runs as an ordinary user, in a data folder that root then leaves alone', async () => {
  const home = scratchDir();
  chownSync(home, owner.uid, owner.gid);
  const tailrace = launch(['start'], { HOME: home, XDG_DATA_HOME: '', TAILRACE_DATA_DIR: '' }, owner);
  await expectLinkToSignIn(await tailrace.ready());
  expect(await tailrace.interrupt()).toBe(0);
  dataDir = /Its data is in (.*)\. Press/.exec(tailrace.stdout)[1];
  expect(dataDir.startsWith(home)).toBe(true);
  await expectOneLine(launch(['start']), /belongs to the user/);
});
