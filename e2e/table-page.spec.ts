import { tablePath } from '@/lib/model/tables/table-path';
import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { press } from './support/keyboard';
import { button, hydrated, notices, open, reload, table, tableState } from './support/screen';
import { rejectAnOrder } from './support/trouble';

const ODD = { schema: '..', name: 'a/b.c %2F+&#' };

test('a table has a page, and many can be acted on at once', async ({
  browserLog,
  page,
  stranger,
  shop,
  pipeline,
  tailrace,
}) => {
  const status = page.getByRole('status', { name: 'Table status' });
  const dialog = page.getByRole('dialog');
  const bar = page.getByRole('group', { name: 'Selected tables' });

  await test.step('the source’s indexes are carried over once that is ticked', async () => {
    await shop.source.query('create index by_total on orders (total)');
    await open(page, `${pipeline.path}/edit`);
    await page.getByRole('checkbox', { name: 'Carry over indexes' }).click();
    await button(page, 'Apply and restart pipeline').click();
    await expect(page).not.toHaveURL(/edit/);
    await open(page, tablePath(pipeline.id, { schema: 'public', name: 'orders' }));
    await expect(page.getByRole('row', { name: /^by_total/ })).toContainText('Built', { timeout: 90_000 });
  });

  await test.step('a finding leads to the page, which has the error, the columns and a query', async () => {
    await open(page, pipeline.path);
    await rejectAnOrder(shop, 500);
    await notices(page).getByRole('link', { name: 'public.orders' }).click();
    await expect(status).toHaveText('Error');
    await expect(notices(page)).toContainText('no_negatives');
    await expect(page.getByRole('heading', { name: 'Table-sync slot' })).toBeVisible();
    const columns = page.getByRole('table', { name: 'Columns' });
    await expect(columns.getByRole('row', { name: /^total/ })).toHaveText(/total\s*integer\s*total\s*integer/);
    const query = await page.getByRole('region', { name: 'Query' }).locator('pre').innerText();
    expect(await shop.destination.query(query)).toHaveLength(100);
    await audit(page, 'a table');
  });

  await test.step('a support link leads to a page within it', async () => {
    await stranger.goto((await tailrace.api('POST', `pipelines/${pipeline.id}/shares`, {})).url);
    await table(stranger, 'orders').getByRole('link').click();
    await expect(stranger).toHaveURL(/\/support\/[^/]+\/table\?/);
    await expect(notices(stranger)).toContainText('no_negatives');
    expect(await (await stranger.reload())!.text()).not.toContain('Failing row');
    await shop.destination.query('alter table orders drop constraint no_negatives');
    await expect(status).toHaveText('Live');
  });

  await test.step('a link outlives a rename, to any name', async () => {
    // The page may ask once more by the old name before it has learnt the new one.
    browserLog.expectStatus(404);
    await shop.source.query(`create schema ".."; alter table orders set schema "..";
      alter table "..".orders rename to "${ODD.name}"`);
    await page.getByRole('link', { name: 'Go to the table' }).click();
    await expect(page.getByRole('heading', { level: 1 })).toHaveText(`...${ODD.name}`);
    await page.getByRole('radio', { name: '1h' }).click();
    await expect(page).toHaveURL(/range=1h/);
    await reload(page);
    await expect(page.getByRole('list', { name: 'Schema changes' })).toContainText('renamed from public.orders');
    await open(page, tablePath(pipeline.id, { schema: '.', name: 'Users' }));
    await expect(page.getByText('Did you mean public.users?')).toBeVisible();
  });

  await test.step('all that match are paused by keyboard', async () => {
    await open(page, pipeline.path);
    await page.getByRole('checkbox', { name: 'Select the tables on this page' }).focus();
    for (const key of ['ArrowDown', 'Space', 'Enter']) await page.keyboard.press(key);
    await expect(bar).toContainText('1 selected');
    await page.keyboard.press('Enter');
    await expect(bar).toContainText('2 selected');
    for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
    await press(button(dialog, 'Pause 2 tables'));
    await expect(tableState(page, 'users')).toHaveText('Paused');
    await expect(bar).toBeHidden();
    await expect(page.getByRole('checkbox').first()).toBeFocused();
  });

  await test.step('Ingests resumes and repairs across pipelines', async () => {
    const destination = { type: 'postgres', connectionString: shop.destination.url, schemaPrefix: 'two_' };
    const second = { name: 'Second', sourceId: pipeline.sourceId, publication: 'shop', destination };
    const { id } = await tailrace.api('POST', 'pipelines', second);
    await tailrace.api('POST', `pipelines/${id}/start`);
    await expect.poll(async () => (await tailrace.api('GET', `pipelines/${id}/summary`)).tableCounts.live).toBe(2);
    await open(page, '/database/ingests?paused=true');
    await page.getByRole('checkbox', { name: 'Select the tables on this page' }).click();
    await expect(bar).toContainText('2 selected');
    await audit(page, 'a selection');
    await button(bar, 'Resume').click();
    await expect(page.getByText('No table is paused')).toBeVisible();

    await open(page, '/database/ingests?search=users');
    await page.getByRole('checkbox', { name: 'Select the tables on this page' }).click();
    await shop.destination.query('delete from users; delete from two_public.users');
    await button(bar, 'Repair').click();
    for (const place of ['1 of 2: Second', '2 of 2: Shop to warehouse']) {
      await expect(dialog).toContainText(`Pipeline ${place}`);
      await button(dialog, 'Repair table').click();
    }
    const count = 'select (select count(*) from users)::int + (select count(*) from two_public.users)::int';
    await expect.poll(() => shop.destination.value(count)).toBe(200);

    await page.setViewportSize({ width: 390, height: 844 });
    await page.getByRole('link', { name: /two_public\.\s?users/ }).click();
    await hydrated(page);
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('public.users');
  });
});
