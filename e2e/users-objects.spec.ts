import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, open, table, tableState } from './support/screen';

const STAMP = `create function stamp() returns trigger language plpgsql as $$ begin new.total = 0; return new; end $$;
  create trigger stamp before update on orders for each row execute function stamp(); alter table orders enable always trigger stamp`;

test("a user's trigger and table stop the work, and the SQL on the page lets it go on", async ({
  page,
  shop,
  pipeline,
  browserLog,
}) => {
  browserLog.expectStatus(422);
  const { source, destination } = shop;
  await open(page, pipeline.path);

  await test.step('a trigger that would change a value', async () => {
    await destination.query(STAMP);
    await source.query('update orders set total = 7 where id = 1');
    await expect(table(page, 'orders')).toContainText('"stamp"');
    await audit(page, 'a trigger in the way');
    await destination.query(await table(page, 'orders').locator('pre').innerText());
    await expect(tableState(page, 'orders')).toHaveText('Live');
    expect(await destination.value('select total from orders where id = 1')).toBe(7);
  });

  await test.step('a table whose column is too narrow', async () => {
    await source.query(`create table refunds (id int8 primary key); insert into refunds values (1);
      create publication wider for table orders, refunds`);
    await destination.query(
      `create table refunds (id int primary key, note text); insert into refunds values (1, 'mine'), (2, 'gone')`,
    );
    await open(page, `${pipeline.path}/edit`);
    await page.getByRole('radio', { name: 'wider' }).click();
    await button(page, 'Apply and restart pipeline').click();
    const cure = page.locator('pre', { hasText: 'type bigint' });
    await expect(cure).toBeVisible();
    await audit(page, 'a column that cannot hold the values');
    await destination.query(await cure.innerText());
    await button(page, 'Apply and restart pipeline').click();
    await page.getByRole('checkbox', { name: /^Replace/ }).check();
    await button(page, 'Apply and restart pipeline').click();
    await expect(tableState(page, 'refunds')).toHaveText('Live');
    expect(await destination.query('table refunds')).toEqual([{ id: '1', note: 'mine' }]);
  });
});
