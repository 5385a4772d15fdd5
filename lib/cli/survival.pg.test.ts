import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { freePort } from '@/lib/host/free-port';
import { startBankPipeline } from '@/lib/testing/bank-pipeline';
import { eventually } from '@/lib/testing/eventually';
import { scratchDir } from '@/lib/testing/scratch';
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
    ({ expectFlowing } = await startBankPipeline(apiClient(variables.PORT, TOKEN)));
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
