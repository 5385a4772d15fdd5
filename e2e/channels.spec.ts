import { Webhook } from 'standardwebhooks';
import { SMTP_LOGIN, startSmtpReceiver } from '@/lib/testing/smtp-receiver';
import { startReceiver } from '@/lib/testing/webhook-receiver';
import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, choose, field, open, pickFromMenu } from './support/screen';

test('an admin adds, routes and tests each kind of channel', async ({ page, tailrace, pipeline, browserLog }) => {
  browserLog.expectStatus(400);
  const [smtp, pager, hook] = [await startSmtpReceiver(), await startReceiver(), await startReceiver()];
  const dialog = page.getByRole('dialog');
  const row = (name: string) => page.getByRole('listitem', { name, exact: true });
  const begin = async (type: string, fields: Record<string, string>) => {
    await button(page, 'Add channel').click();
    await dialog.getByRole('radio', { name: type }).click();
    for (const [label, value] of Object.entries(fields)) await field(dialog, label).fill(value);
  };
  await open(page, '/settings/alerts');

  await begin('E-mail', {
    Name: 'Data team',
    To: 'Jo <jo@example.test>; ops@example.test',
    From: 'tailrace@example.test',
    'SMTP server': '127.0.0.1',
    Port: ` ${smtp.port}`,
    User: SMTP_LOGIN.user,
    Password: SMTP_LOGIN.password,
  });
  await choose(page, 'Encryption', 'None, without sign-in');
  await field(dialog, 'Info').click();
  await dialog.getByRole('radio', { name: 'Chosen' }).click();
  await expect(button(dialog, 'Add channel')).toBeDisabled();
  await field(dialog, 'Shop to warehouse').click();
  await button(dialog, 'Add channel').click();
  await expect(dialog.getByRole('alert')).toContainText('A password is never sent in clear');
  await expect(field(dialog, 'Encryption')).toBeFocused();
  await audit(page, 'add an e-mail channel');
  for (const label of ['User', 'Password']) await field(dialog, label).clear();
  await button(dialog, 'Add channel').click();
  await expect(row('Data team')).toContainText('Gets critical and warning alerts of Shop to warehouse');
  await button(row('Data team'), 'Send test').click();
  await expect.poll(() => smtp.mails).toMatchObject([{ to: ['jo@example.test', 'ops@example.test'] }]);

  await begin('PagerDuty', { Name: 'Pager', 'Integration key': 'a'.repeat(32), Endpoint: `${pager.url}/v2/enqueue` });
  await button(dialog, 'Add channel').click();
  await pickFromMenu(page, 'Actions for Pager', 'Edit channel');
  await expect(field(dialog, 'Endpoint')).toHaveValue(`${pager.url}/v2/enqueue`);
  for (const label of ['Warning', 'Info']) await field(dialog, label).click();
  await button(dialog, 'Save channel').click();
  await expect(row('Pager')).toContainText('Gets critical alerts');
  await button(row('Pager'), 'Send test').click();
  await expect.poll(() => pager.accepted).toMatchObject([{ routing_key: 'a'.repeat(32) }, { event_action: 'resolve' }]);

  const takeSecretAndVerify = async (confirmation: string) => {
    const secret = await dialog.getByRole('group', { name: 'Signing secret' }).locator('pre').innerText();
    await button(dialog, confirmation).click();
    hook.requests.length = 0;
    await button(row('Hook'), 'Send test').click();
    const tests = () => hook.requests.filter(({ body }) => JSON.parse(body).change === 'test');
    await expect.poll(tests).toHaveLength(1);
    expect(new Webhook(secret).verify(tests()[0].body, tests()[0].headers)).toMatchObject({ code: 'test' });
  };
  await begin('Webhook', { Name: 'Hook', URL: hook.url });
  await button(dialog, 'Add channel').click();
  await takeSecretAndVerify('Done');
  await pickFromMenu(page, 'Actions for Hook', 'Replace signing secret');
  await takeSecretAndVerify('Replace signing secret');

  await tailrace.api('DELETE', `pipelines/${pipeline.id}`);
  await expect(row('Data team')).toContainText('No pipelines');
  smtp.close();
});
