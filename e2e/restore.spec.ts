import { join } from 'node:path';
import { scratchDir } from '@/lib/testing/scratch';
import { apiClient, TailraceProcess } from '@/lib/testing/tailrace-process';
import { audit } from './support/audit';
import { expect, test } from './support/dashboard-fixtures';
import { button, field, open } from './support/screen';

test('after a restore only the first token works, until an admin confirms other tokens and support links', async ({
  page,
  stranger,
  tailrace,
  dashboard,
  pipeline,
  shop,
  browserLog,
}) => {
  browserLog.expectStatus(404);
  const { url: link } = await tailrace.api('POST', `pipelines/${pipeline.id}/shares`, {});
  const { token } = await tailrace.api('POST', 'tokens', { name: 'Colleague', role: 'admin' });
  const asColleague = apiClient(dashboard.variables.PORT, token);
  const file = join(scratchDir(), 'backup');
  expect(await new TailraceProcess(['backup', file], dashboard.variables).exitCode).toBe(0);

  const moved = { TAILRACE_DATABASE_URL: (await shop.sourceServer.newDatabase()).url };
  const restore = new TailraceProcess(['restore', file, '--resume'], { ...dashboard.variables, ...moved });
  expect(await restore.exitCode).toBe(0);
  expect(restore.stdout).toMatch(/disabled until an admin[^]*1 token[^]*1 support link.*"Not for strangers"/);
  await dashboard.restart(moved);

  await expect(asColleague('GET', 'pipelines')).rejects.toThrow(/401.*restored from a backup/);
  await open(stranger, `/login?token=${token}`);
  await expect(field(stranger, 'Token')).toHaveAccessibleDescription(/disabled until an admin confirms it/);
  expect((await stranger.goto(link))!.status()).toBe(404);
  await page.goto('/settings/access');
  await expect(page).toHaveURL(/\/sign-in/);

  await open(page, `/login?token=${tailrace.token}&next=/settings/access`);
  await expect(page.getByText('1 restored token is disabled')).toBeVisible();
  await audit(page, 'restored tokens');
  await button(page, 'Confirm Colleague').click();
  await button(page.getByRole('dialog'), 'Confirm token').click();
  // While the dialog is open, nothing behind it has a role, so the button would count as hidden already.
  await expect(page.getByRole('dialog')).toBeHidden();
  await expect(button(page, 'Confirm Colleague')).toBeHidden();
  expect(await asColleague('GET', 'pipelines')).toHaveLength(1);

  await open(page, pipeline.path);
  await button(page, 'Share').click();
  const links = page.getByRole('list', { name: 'Support links' });
  await button(links, 'Confirm').click();
  await expect(links).not.toContainText('Disabled');
  expect((await stranger.goto(link))!.status()).toBe(200);
});
