import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { freePort } from '@/lib/host/free-port';
import { eventually } from '@/lib/testing/eventually';
import { scratchDir } from '@/lib/testing/scratch';
import { newDestinationDatabase, newSourceDatabase } from '@/lib/testing/shared-servers';
import { apiClient, stillAlive, TailraceProcess } from '@/lib/testing/tailrace-process';

const TOKEN = 'a-token-chosen-by-the-operator';
const KEY = 'a key chosen by the operator';
const launched = [];

afterAll(() => Promise.all(launched.map((tailrace) => tailrace.kill())));

function launch(args, variables) {
  const tailrace = new TailraceProcess(args, { TAILRACE_TOKEN: TOKEN, TAILRACE_SECRET_KEY: KEY, ...variables });
  launched.push(tailrace);
  return tailrace.ready();
}

/** Starts a pipeline, and gives a check that it is running now and has never lost or doubled a row. */
async function startPipeline(port) {
  const api = apiClient(port, TOKEN);
  const [source, destination] = await Promise.all([newSourceDatabase(), newDestinationDatabase()]);
  await source.query('create table ticks (id serial primary key); create publication p for table ticks');
  const { id: sourceId } = await api('POST', 'sources', { name: 'source', connectionString: source.url });
  const target = { type: 'postgres', connectionString: destination.url };
  const { id } = await api('POST', 'pipelines', { name: 'ticks', sourceId, publication: 'p', destination: target });
  await api('POST', `pipelines/${id}/start`);
  return async () => {
    const rows = await source.value('insert into ticks default values returning id');
    await eventually(async () => {
      expect(await destination.value('select count(*)::int from ticks')).toBe(rows);
      expect(await api('GET', `pipelines/${id}`)).toMatchObject({ state: 'running' });
    });
  };
}

describe('`npm start` with a running pipeline', () => {
  let variables;
  let tailrace;
  let expectFlowing;

  async function startAgain() {
    tailrace = await launch(['npm', 'start'], variables);
    await expectFlowing();
  }

  beforeAll(async () => {
    variables = { PORT: await freePort(), TAILRACE_DATA_DIR: scratchDir() };
    tailrace = await launch(['npm', 'start'], variables);
    expectFlowing = await startPipeline(variables.PORT);
    await expectFlowing();
  });

  test("keeps the operator's secrets out of its output and command lines", () => {
    const commands = tailrace.family().map(({ command }) => command);
    for (const secret of [TOKEN, KEY])
      expect([tailrace.stdout, tailrace.stderr, ...commands].join()).not.toContain(secret);
  });

  test.runIf(existsSync('/proc/self/environ'))('passes no secret on in the environment', () => {
    for (const command of [/runner\.js/, /pipeline\.js/]) {
      expect(readFileSync(`/proc/${tailrace.member(command).pid}/environ`, 'utf8')).not.toMatch(/TOKEN=a-|SECRET_KEY/);
    }
  });

  test.each([
    ['runner', /runner\.js/],
    ['state store', /postgres -D/],
  ])('starts its %s again after kill -9', async (_, command) => {
    const { pid } = tailrace.member(command);
    process.kill(pid, 'SIGKILL');
    await eventually(() => expect(tailrace.member(command).pid).not.toBe(pid));
    await expectFlowing();
  });

  test('resumes after kill -9 of every process', async () => {
    await tailrace.kill();
    await startAgain();
  });

  test.each([
    ['npm', /^npm/],
    ['the main process', /^\S+ lib\/cli\/bootstrap\.js|next-server/],
  ])('resumes after kill -9 of %s alone, with none of the old processes left', async (_, command) => {
    const family = tailrace.family();
    process.kill(tailrace.member(command).pid, 'SIGKILL');
    await startAgain();
    await eventually(() => expect(stillAlive(family)).toEqual([]));
  });

  test('stops everything on a SIGTERM to npm alone, and resumes at the next start', async () => {
    const family = tailrace.family();
    process.kill(tailrace.pid, 'SIGTERM');
    await tailrace.exitCode;
    expect(stillAlive(family)).toEqual([]);
    await startAgain();
  });
});

test('`web` and `runner`, started together on an empty store, run a pipeline', async () => {
  const store = await newDestinationDatabase();
  const variables = { PORT: await freePort(), TAILRACE_DATA_DIR: scratchDir(), TAILRACE_DATABASE_URL: store.url };
  const halves = await Promise.all([launch(['web'], variables), launch(['runner'], variables)]);
  const expectFlowing = await startPipeline(variables.PORT);
  await expectFlowing();
  const family = halves.flatMap((half) => half.family());
  expect(await Promise.all(halves.map((half) => half.interrupt()))).toEqual([0, 0]);
  expect(stillAlive(family)).toEqual([]);
});
