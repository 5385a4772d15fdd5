import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, choose, field, notices, open, reload, table, tableState } from './support/screen';

test('rules are set in the wizard and on a table’s page', async ({
  page,
  tailrace: { api },
  shop: { source, destination },
}) => {
  await source.query(`alter table users add email text; update users set email = id || '@example.com';
    create publication shop for table orders, users`);
  await api('POST', 'sources', { name: 'Shop', connectionString: source.url });
  const dialog = page.getByRole('dialog').last();
  const count = (sql: string) => destination.value(`select count(*)::int from ${sql}`).catch(String);

  await test.step('a suggested mask and a name are chosen, and outlive a reload', async () => {
    await open(page, '/database/replication/new');
    await button(page, 'Continue').click();
    await field(page, 'Connection string').fill(destination.url);
    await button(page, 'Continue').click();
    await page.getByRole('radio', { name: 'shop' }).click();
    await page.getByRole('button', { name: /^Rules.*1 column looks like personal data/ }).click();
    await field(page, 'Name of the schema public at the destination').fill('reporting');
    await button(page, 'Edit the rule of public.users').click();
    await expect(field(dialog, 'How email arrives')).toHaveText('As it is');
    await field(dialog, 'How id arrives').click();
    await expect(page.getByRole('option', { name: 'Redacted' })).toBeDisabled();
    await page.keyboard.press('Escape');
    await button(dialog, 'Use 1 suggested mask').click();
    await field(dialog, 'Name at the destination').fill('orders');
    await button(dialog, 'Set rule').click();
    await expect(page.getByRole('list', { name: 'Tables and their rules' })).toContainText('1 mask');
    await audit(page, 'the wizard’s rules');
    await reload(page);
    await field(page, 'Connection string').fill(destination.url);
    await button(page, 'Continue').click();
    await expect(page.getByRole('button', { name: /^Rules.*1 schema renamed · 1 table rule/ })).toBeVisible();
  });

  await test.step('a refusal leads back to the rule', async () => {
    await button(page, 'Continue').click();
    await page.getByRole('button', { name: /^Edit rules?$/ }).click();
    await field(dialog, 'Name at the destination').fill(' customers ');
    await expect(dialog).toContainText('Arrives as reporting.customers');
    await button(dialog, 'Set rule').click();
    await button(page, 'Continue').click();
    await expect(page.getByText(/^Ready/)).toBeVisible();
    await button(page, 'Create and start pipeline').click();
    await expect(tableState(page, 'users')).toHaveText('Live');
    await expect(table(page, 'users')).toContainText('1 mask');
    expect(await count(`reporting.customers where email ~ '^[0-9a-f]{64}$'`)).toBe(100);
  });

  await test.step('a new column is held back until it is accepted', async () => {
    await source.query(`alter table users add tier text; update users set tier = 'gold' where id = 1`);
    await expect(button(notices(page), 'Accept')).toBeVisible();
    await table(page, 'users').getByRole('link').click();
    // The pipeline's page has the same notice and button.
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('public.users');
    await expect(notices(page)).toContainText('1 new column is held back');
    expect(await count(`reporting.customers where tier = 'gold'`)).toMatch(/"tier" does not exist/);
    await button(notices(page), 'Accept').click();
    await expect(dialog.getByRole('checkbox', { name: /^tier/ })).toBeChecked();
    await button(dialog, 'Accept columns').click();
    await expect.poll(() => count(`reporting.customers where tier = 'gold'`)).toBe(1);
  });

  await test.step('history is turned on, after which a new mask needs the table’s name', async () => {
    await button(page, 'Edit rule').click();
    await dialog.getByRole('radio', { name: 'History' }).click();
    await expect(dialog).toContainText(/reporting\.customers_history has.*_tailrace_lsn\s*bigint/);
    await audit(page, 'the rule editor');
    await button(dialog, 'Review changes').click();
    await expect(dialog).toContainText('public.users is copied or repaired');
    await button(dialog, 'Save rule').click();
    await expect.poll(() => count(`reporting.customers_history where _tailrace_operation = 'copy'`)).toBe(100);

    await button(page, 'Edit rule').click();
    await expect(dialog.getByRole('radio', { name: 'History' })).toBeChecked();
    await choose(page, 'How name arrives', 'Redacted');
    await button(dialog, 'Review changes').click();
    await expect(dialog).toContainText('history of public.users are rewritten');
    await expect(button(dialog, 'Save rule')).toHaveAttribute('aria-disabled', 'true');
  });
});
