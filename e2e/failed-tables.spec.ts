import type { Page } from '@playwright/test';
import { expect, test, type Shop } from './support/fixtures';
import { button, notices, open, pickFromMenu, table, tableState } from './support/screen';
import { rejectAnOrder } from './support/trouble';

/** Changes a row of each table at the destination, to tell afterwards which of them was copied again. */
async function failOrders(page: Page, shop: Shop, id: number) {
  await shop.destination.query(`update orders set total = 0 where id = 1; update users set name = 'kept' where id = 1`);
  await rejectAnOrder(shop, id);
  await expect(tableState(page, 'orders')).toHaveText('Error');
}

/** The constraint goes only once the restart has been accepted, or a retry could cure the table first. */
async function expectOnlyOrdersCopied(page: Page, { destination }: Shop) {
  await expect(page.getByRole('dialog')).toBeHidden();
  await destination.query('alter table orders drop constraint if exists no_negatives');
  await expect.poll(() => destination.value('select total from orders where id = 1')).toBe(1);
  await expect(tableState(page, 'orders')).toHaveText('Live');
  await expect(tableState(page, 'users')).toHaveText('Live');
  expect(await destination.value('select name from users where id = 1')).toBe('kept');
}

test('a failed table says why, and is restarted from its row or with the failed ones', async ({
  page,
  shop,
  pipeline,
}) => {
  const dialog = page.getByRole('dialog');
  const affected = dialog.getByRole('list', { name: 'Affected tables' }).getByRole('listitem');
  await open(page, pipeline.path);

  await test.step('from its row', async () => {
    await failOrders(page, shop, 500);
    await expect(table(page, 'orders')).toContainText('no_negatives');
    await expect(table(page, 'orders')).toContainText(/retry/i);
    await expect(notices(page)).toContainText('orders');
    await expect(tableState(page, 'users')).toHaveText('Live');
    await button(page, 'Restart replication for public.orders').click();
    await expect(affected).toHaveText([/public\.orders/]);
    await expect(dialog).toContainText('Destination data is replaced');
    await button(dialog, 'Restart replication').click();
    await expectOnlyOrdersCopied(page, shop);
  });

  await test.step('Restart failed tables only', async () => {
    await failOrders(page, shop, 501);
    await pickFromMenu(page, 'More restart options', 'Restart failed tables only');
    await expect(affected).toHaveText([/public\.orders/]);
    await button(dialog, 'Restart failed tables').click();
    await expectOnlyOrdersCopied(page, shop);
  });

  await test.step('the activity tab has both', async () => {
    await page.getByRole('tab', { name: 'Activity' }).click();
    const entries = page.getByRole('list', { name: 'Activity' }).getByRole('listitem');
    await expect(entries.filter({ hasText: /restart.*orders/i })).toHaveCount(2);
  });
});
