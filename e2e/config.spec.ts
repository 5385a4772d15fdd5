import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDir } from '@/lib/testing/scratch';
import { TailraceProcess } from '@/lib/testing/tailrace-process';
import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { expect, test } from './support/dashboard-fixtures';
import { open } from './support/screen';

test('an admin downloads the configuration, edits it, and applies it with the command', async ({
  page,
  tailrace,
  pipeline,
}) => {
  await open(page, '/settings/access');
  const downloading = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Download configuration' }).click();
  const text = readFileSync(await (await downloading).path(), 'utf8');
  const schema = await fetch(/^# .*\$schema=(\S+)/.exec(text)![1]);
  expect(await schema.json()).toHaveProperty('properties.pipelines');

  const variables = {
    TAILRACE_URL: tailrace.origin,
    TAILRACE_TOKEN: tailrace.token,
    SOURCE_SHOP_PASSWORD: TEST_PASSWORD,
    PIPELINE_NOT_FOR_STRANGERS_PASSWORD: TEST_PASSWORD,
  };
  async function run(args: string[], changed = {}) {
    const command = new TailraceProcess(args, { ...variables, ...changed });
    return [await command.exitCode, command.stdout + command.stderr];
  }
  const file = join(scratchDir(), 'tailrace.yaml');
  writeFileSync(file, text.replace('batchWaitMs: 0', 'batchWaitMs: 45'));
  expect(await run(['export'])).toEqual([0, text]);
  expect(await run(['plan', file], { TAILRACE_TOKEN: 'not-the-right-token' })).toEqual([
    1,
    expect.stringContaining('does not accept TAILRACE_TOKEN'),
  ]);
  expect(await run(['plan', file])).toEqual([2, expect.stringContaining('settings.batchWaitMs: 0 -> 45')]);
  expect(await run(['apply', file])).toEqual([0, expect.stringContaining('Applied 1 change.')]);
  expect(await tailrace.api('GET', `pipelines/${pipeline.id}`)).toMatchObject({ settings: { batchWaitMs: 45 } });
  expect(await run(['plan', file])).toEqual([0, 'No changes.\n']);
});
