import { CLICKHOUSE_URL, newClickhouseDatabase } from '@/lib/testing/clickhouse-database';
import { expect, test } from './support/fixtures';
import { button, field, open, table, tableState } from './support/screen';

test.skip(!CLICKHOUSE_URL, 'Needs CLICKHOUSE_URL');

test('a ClickHouse pipeline is made in the form, and an unfit value is cured as its error says', async ({
  page,
  browserLog,
  tailrace: { api },
  shop: { source },
}) => {
  const clickhouse = newClickhouseDatabase();
  const { url, database, user, password } = clickhouse.settings;
  await source.query('alter table users add until date; create publication shop for table orders, users');
  await api('POST', 'sources', { name: 'Shop', connectionString: source.url });

  try {
    await test.step('create the pipeline', async () => {
      await open(page, '/database/replication/new');
      await button(page, 'Continue').click();
      await page.getByRole('radio', { name: 'ClickHouse' }).click();
      await field(page, 'URL').fill(url);
      await page.getByRole('textbox', { name: 'Database' }).fill(database);
      await field(page, 'User').fill(user);
      await page.getByLabel(/^Password/).fill(password);
      await button(page, 'Test connection').click();
      await expect(page.getByText(/ClickHouse \d+\.\d+/)).toBeVisible();
      await button(page, 'Continue').click();
      await page.getByRole('radio', { name: 'shop' }).click();
      await button(page, 'Continue').click();
      await button(page, 'Create and start pipeline').click();
      await expect(tableState(page, 'orders')).toHaveText('Live');
      await expect(tableState(page, 'users')).toHaveText('Live');
    });

    await test.step('one table stops, and the other goes on', async () => {
      await source.query(`update users set until = 'infinity' where id = 1; delete from orders where id > 2`);
      await expect(table(page, 'users')).toContainText('until');
      await expect.poll(() => clickhouse.values('select id from db.public_orders order by id')).toEqual([[1], [2]]);
    });

    await test.step('the column is kept as text', async () => {
      await expect(table(page, 'users')).toContainText('Keep this column as text');
      const [{ id }] = await api('GET', 'pipelines');
      await api('PATCH', `pipelines/${id}/tables/rule`, { schema: 'public', name: 'users', asText: ['until'] });
      await expect(tableState(page, 'users')).toHaveText('Live');
      expect(await clickhouse.values('select until from db.public_users where id = 1')).toEqual([['infinity']]);
    });

    await test.step('the stored password is sent for no other user, and can be removed', async () => {
      const [{ id }] = await api('GET', 'pipelines');
      await open(page, `/database/replication/${id}/edit`);
      await button(page, 'Test connection').click();
      await expect(page.getByText('The connection works')).toBeVisible();

      await field(page, 'User').fill('someone_else');
      await expect(page.getByText('The URL or user changed')).toBeVisible();
      await field(page, 'User').fill(user);
      browserLog.expectStatus(422);
      await page.getByRole('checkbox', { name: 'Remove the stored password' }).click();
      await button(page, 'Test connection').click();
      await expect(page.getByText(password ? 'refused the user or password' : 'The connection works')).toBeVisible();
    });

    await test.step('deleting the pipeline leaves its tables, and none of its state', async () => {
      await open(page, '/database/replication');
      const [{ id }] = await api('GET', 'pipelines');
      await api('DELETE', `pipelines/${id}`);
      await expect.poll(() => clickhouse.values('select key from db._tailrace_state')).toEqual([]);
      expect(await clickhouse.values('select count() from db.public_users')).toEqual([['100']]);
    });
  } finally {
    await clickhouse.drop();
  }
});
