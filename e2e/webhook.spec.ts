import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { freePort } from '@/lib/host/free-port';
import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, field, notices, open, pipelineStatus, tableState } from './support/screen';

/** The receiver that the docs give, on a port of the test's own. */
async function startDocumentedReceiver(port: number, secret: string) {
  const code = /```js\n(.*?)```/s.exec(readFileSync('docs/destinations/webhook.md', 'utf8'))![1];
  const onLoopback = code.replace('8080', `${port}, '127.0.0.1', () => console.error('listening')`);
  const child = spawn(process.execPath, ['--input-type=module', '-e', onLoopback], { env: { SIGNING_SECRET: secret } });
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  await new Promise((listening) => child.stderr.once('data', listening));
  const lines = () => output.split('\n').slice(0, -1);
  return { events: () => lines().map((line) => JSON.parse(line)), stop: () => child.kill() };
}

test('a webhook pipeline is made in the form, feeds the documented receiver, and shows its refusal', async ({
  page,
  tailrace: { api },
  shop: { source },
}) => {
  await source.query('create publication shop for table orders, users');
  await api('POST', 'sources', { name: 'Shop', connectionString: source.url });
  const port = await freePort();
  await open(page, '/database/replication/new');
  await button(page, 'Continue').click();
  await page.getByRole('radio', { name: 'Webhook' }).click();
  await button(page, 'Continue').click();
  await expect(page.getByText('Enter the URL.')).toBeVisible();
  await field(page, 'URL').fill(`http://127.0.0.1:${port}/hook`);
  await button(page, 'Generate a secret').click();
  const secret = await field(page, 'Signing secret').inputValue();
  await expect(page.getByText(secret)).toBeVisible();
  const receiver = await startDocumentedReceiver(port, secret);

  try {
    await test.step('create the pipeline', async () => {
      await button(page, 'Test connection').click();
      await expect(page.getByText('The receiver accepted a signed request')).toBeVisible();
      await audit(page, 'the form of a webhook');
      await button(page, 'Continue').click();
      await page.getByRole('radio', { name: 'shop' }).click();
      await button(page, 'Continue').click();
      await page.getByRole('radio', { name: 'Unlimited' }).click();
      await button(page, 'Create and start pipeline').click();
      await expect(tableState(page, 'orders')).toHaveText('Live');
      await expect.poll(receiver.events).toHaveLength(200);
    });

    const path = new URL(page.url()).pathname;
    await test.step('nothing offers to compare or to query it', async () => {
      await expect(page.getByRole('button', { name: /^Repair/ })).toHaveCount(0);
      await expect(page.getByRole('tab', { name: 'Verification' })).toHaveCount(0);
      await page.getByRole('link', { name: 'public.orders', exact: true }).last().click();
      await expect(page.getByText('to a webhook, as events of public.orders')).toBeVisible();
      await expect(page.getByRole('heading', { name: /Query|Verif/ })).toHaveCount(0);
    });

    await test.step('a wrong secret fails the pipeline, and the right one loses nothing', async () => {
      const destination = { type: 'webhook', signingSecret: `whsec_${'A'.repeat(32)}` };
      await api('PATCH', `pipelines/${path.split('/').at(-1)}`, { destination });
      await open(page, path);
      await expect(pipelineStatus(page)).toHaveText('Running');
      await source.query('delete from users where id = 1');
      await expect(notices(page)).toContainText('The receiver answered HTTP 400.');
      await open(page, `${path}/edit`);
      await field(page, 'Signing secret').fill(secret);
      await page.getByRole('button', { name: /^Apply/ }).click();
      await expect.poll(() => receiver.events().slice(200)).toMatchObject([{ operation: 'delete', key: { id: 1 } }]);
    });
  } finally {
    receiver.stop();
  }
});
