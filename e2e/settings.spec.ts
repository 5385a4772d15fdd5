import { RECEIVER_SECRET, startReceiver } from '@/lib/testing/webhook-receiver';
import { audit, auditDialog } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, field, hydrated, notices, open, pickFromMenu } from './support/screen';

test('an admin sets up alerts and lets in a viewer, who can only look, until revoked', async ({
  page,
  stranger,
  browserLog,
}) => {
  browserLog.expectStatus(401, 404, 422);
  const [receiver, monitor] = [await startReceiver(), await startReceiver()];
  const dialog = page.getByRole('dialog');

  await open(page, '/settings/alerts');
  await button(page, 'Add channel').click();
  await field(dialog, 'Name').fill('On call');
  await field(dialog, 'URL').fill(receiver.url);
  await audit(page, 'add a channel');
  await button(dialog, 'Add channel').click();
  receiver.status = 404;
  await button(page, 'Send test').click();
  await expect(notices(page)).toContainText('Alerts are not arriving · On call');
  await audit(page, 'Alerts');
  await button(page, 'Set URL').click();
  await field(dialog, 'Heartbeat URL').fill(monitor.url);
  await audit(page, 'set a heartbeat');
  await button(dialog, 'Set heartbeat URL').click();
  await button(page, 'Remove URL').click();
  await audit(page, 'remove the heartbeat');
  await button(dialog, 'Remove heartbeat URL').click();
  await auditDialog(page, 'delete a channel', () => pickFromMenu(page, 'Actions for On call', 'Delete channel'));
  receiver.status = 200;
  await button(page, 'Send test').click();
  await expect(page.getByRole('listitem', { name: 'On call' })).toContainText('Working');
  expect(receiver.accepted).toMatchObject([
    { blocks: [{ text: { text: expect.stringContaining('Test from Tailrace') } }, {}, {}] },
  ]);
  await field(page, 'Growing lag').fill('1,800 s');
  await button(page, 'Save thresholds').click();
  await expect(field(page, 'Growing lag')).toHaveValue('1,800');
  await pickFromMenu(page, 'Mute alerts', 'For 2 hours');
  await expect(notices(page)).toContainText('Muted by admin');

  await page.getByRole('link', { name: 'Access' }).click();
  await expect(button(page, 'Revoke admin')).toBeDisabled();
  await button(page, 'Create token').click();
  await field(dialog, 'Name').fill('Analyst');
  await audit(page, 'create a token');
  await button(dialog, 'Create token').click();
  const link = await dialog.getByRole('group', { name: 'Sign-in link' }).locator('pre').innerText();
  await audit(page, 'a new token');
  await button(dialog, 'Done').click();
  await audit(page, 'Access');

  await stranger.goto(`${link}&next=/settings/alerts`);
  await hydrated(stranger);
  await expect(field(stranger, 'Growing lag')).toHaveValue('1,800');
  await button(stranger, 'Send test').focus();
  await expect(button(stranger, 'Send test')).toBeDisabled();
  await expect(stranger.getByRole('tooltip')).toContainText('Needs the admin role');
  // As a tap would, on a screen with no hover.
  await stranger.keyboard.press('Escape');
  await button(stranger, 'Add channel').dispatchEvent('click');
  await expect(stranger.getByRole('tooltip')).toContainText('Needs the admin role');
  expect(await stranger.content()).not.toContain(RECEIVER_SECRET);

  for (const [path, title] of [
    ['/no-such-page', 'Page not found'],
    ['/database/replication/new', 'Only an admin can create a pipeline'],
  ]) {
    await open(stranger, path);
    await expect(stranger.getByRole('heading', { level: 1 })).toHaveText(title);
    await audit(stranger, title);
  }

  await open(stranger, '/settings/alerts');
  await button(page, 'Revoke Analyst').click();
  await audit(page, 'revoke a token');
  await button(dialog, 'Revoke token').click();
  await expect(stranger).toHaveURL(/\/sign-in/);
  receiver.close();
  monitor.close();
});
