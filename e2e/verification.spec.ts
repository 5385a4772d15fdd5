import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, notices, open, table } from './support/screen';

test('a difference is found, shown with its key, and cured by a restart', async ({ page, shop, pipeline }) => {
  const status = page.getByRole('status', { name: 'Verification status' });
  const dialog = page.getByRole('dialog');
  await shop.destination.query('update orders set total = -7 where id = 42');
  await open(page, `${pipeline.path}?tab=verification`);
  await button(page, 'Verify data').click();
  await expect(status).toHaveText('Different');
  await expect(table(page, 'orders')).toContainText('(42)');
  await expect(table(page, 'users')).toContainText('Equal');
  await expect(notices(page)).toContainText('1 table differs from the source');
  await audit(page, 'verification');

  await button(page, 'Restart tables that differ').click();
  await expect(dialog.getByRole('list', { name: 'Affected tables' }).getByRole('listitem')).toHaveText([
    /public\.orders/,
  ]);
  await button(dialog, 'Restart replication').click();
  await expect(table(page, 'orders')).toContainText('Resolved since');
  await expect(page.getByText('1 table differs from the source')).toBeHidden();
  expect(await shop.destination.value('select total from orders where id = 42')).toBe(42);

  await button(page, 'Set schedule').click();
  await dialog.getByRole('combobox', { name: 'Repeat' }).click();
  await page.getByRole('option', { name: 'Every day' }).click();
  await audit(page, 'set a schedule');
  await button(dialog, 'Set schedule').click();
  await expect(page.getByText(/Every day · next in/)).toBeVisible();
});
