import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, choose, download, field, open, reload } from './support/screen';
import { rejectAnOrder } from './support/trouble';

test('a failure shows up in the logs and in the ingests, and clears when cured', async ({ page, shop, pipeline }) => {
  const entries = page.getByRole('list', { name: 'Log entries' }).getByRole('listitem');
  const rejection = entries.filter({ hasText: 'no_negatives' });

  await test.step('the logs follow live and fold repeats', async () => {
    await open(page, pipeline.path);
    await page.getByRole('link', { name: 'View logs', exact: true }).click();
    await expect(page.getByRole('combobox', { name: 'Pipeline' })).toHaveText('Shop to warehouse');
    await choose(page, 'Level', 'Errors');
    await expect(page.getByText('No entries match')).toBeVisible();
    await rejectAnOrder(shop, 500);
    await expect(rejection.first()).toContainText(/\d+ times/);
    await rejection.first().getByRole('button').click();
    await expect(rejection.first()).toContainText('What to do');
    await audit(page, 'logs');
  });

  await test.step('filters live in the URL, and apply to the download', async () => {
    await field(page, 'Search messages').fill(' NO_NEGATIVES ');
    await field(page, 'Table').fill('users');
    await expect(page.getByText('No entries match')).toBeVisible();
    expect(await download(page, 'Download')).not.toContain('no_negatives');
    await field(page, 'Table').fill('public.orders');
    await expect(page).toHaveURL(/table=public.orders/);
    await reload(page);
    await expect(page.getByRole('combobox', { name: 'Level' })).toHaveText('Errors');
    await expect(rejection.first()).toBeVisible();
    await expect(entries.filter({ hasNotText: 'no_negatives' })).toHaveCount(0);
    expect(await download(page, 'Download')).toContain('no_negatives');
  });

  await test.step('the health filter finds the table until it is cured', async () => {
    const ingests = page.getByRole('table', { name: 'Ingests' });
    await page.getByRole('link', { name: 'Ingests' }).click();
    await expect(ingests.getByRole('row', { name: /public\.\s?users/ })).toContainText('streaming');
    await page.getByRole('radio', { name: 'Unhealthy' }).click();
    await expect(ingests).not.toContainText('users');
    await expect(ingests).toContainText(/Retrying.*no_negatives/);
    await button(page, 'All columns of public.orders').click();
    await expect(ingests.locator('dt:text-is("error_count") + dd')).toHaveText('1');
    await audit(page, 'ingests');
    await shop.destination.query('alter table orders drop constraint no_negatives');
    await expect(page.getByText('No table is unhealthy')).toBeVisible();
    await expect.poll(() => shop.destination.value('select total from orders where id = 500')).toBe(-1);
  });
});
