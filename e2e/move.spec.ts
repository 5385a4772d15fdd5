import { keepWriting } from '@/lib/testing/steady-writes';
import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, field, notices, open, pipelineStatus } from './support/screen';

const NAME = 'Shop to its new server';
const VISIT = 'insert into visits default values';

test('a database is moved while it is written to, past a blocked view and a cancelled cutover', async ({
  page,
  tailrace,
  shop: { source, destination },
}) => {
  const dialog = page.getByRole('dialog');
  const status = page.getByRole('status', { name: 'Cutover status' });
  const line = (name: string) => page.getByRole('listitem', { name, exact: true });
  async function startCutover(way: string) {
    await button(page, 'Start cutover').click();
    await dialog.getByRole('textbox').fill(NAME);
    await expect(button(dialog, 'Start cutover')).toBeDisabled();
    await dialog.getByRole('radio', { name: way }).click();
    await button(dialog, 'Start cutover').click();
  }

  await source.query(`
    create table visits (id serial primary key);
    create unlogged table carts (id int primary key);
    create index on orders (total)`);
  await tailrace.api('POST', 'sources', { name: 'Shop', connectionString: source.url });
  const stopWriting = keepWriting(source, VISIT, 50);
  try {
    await test.step('the wizard fits itself to a move', async () => {
      await open(page, '/database/replication/new');
      await page.getByRole('radio', { name: 'Shop' }).click();
      await button(page, 'Continue').click();
      await field(page, 'Connection string').fill(destination.url);
      await field(page, 'Schema prefix').fill('not valid');
      await page.getByRole('radio', { name: 'Moving the database' }).click();
      await expect(field(page, 'Schema prefix')).toBeHidden();
      await button(page, 'Continue').click();
      await button(page, 'Create a publication').click();
      await expect(dialog).toContainText('3 of 3 tables selected');
      await button(dialog, 'Review SQL').click();
      await button(dialog, 'Create publication').click();
      await expect(page.getByRole('radio', { name: 'tailrace' })).toBeChecked();
      await button(page, 'Continue').click();
      await expect(page.getByRole('region', { name: 'Left behind' })).toContainText('public.carts');
      await field(page, 'Pipeline name').fill(NAME);
      await button(page, 'Create and start pipeline').click();
    });

    await test.step('a view whose owner is missing blocks the cutover, until the role is made', async () => {
      await expect(line('Tables')).toContainText('All 3 tables are Live');
      await expect(line('Left behind')).toContainText('public.carts');
      await source.query(
        'create role analyst; create view totals as select sum(total) from orders; alter view totals owner to analyst',
      );
      await expect(line('Schema')).toContainText(/Blocked.*public\.totals.*analyst/);
      await expect(button(page, 'Start cutover')).toBeDisabled();
      await audit(page, 'a blocked cutover');
      await destination.query('create role analyst');
      await expect(line('Schema')).toContainText('Ready');
    });

    await test.step('a cutover waits for the writer, and is cancelled', async () => {
      await startCutover('I stop the writers myself');
      await expect(page.getByRole('heading', { name: 'Stop the writers now' })).toBeVisible();
      await expect(page.getByRole('list', { name: 'Steps' })).toContainText('public.visits');
      await button(page, 'Cancel cutover').click();
      await expect(status).toHaveText('Cancelled');
      await expect(page.getByRole('heading', { name: 'The source was not frozen' })).toBeVisible();
    });

    await test.step('another freezes the source, and loses no commit', async () => {
      await startCutover('Tailrace freezes the source');
      await expect(status).toHaveText('Done');
      await expect(pipelineStatus(page)).toHaveText('Finished');
    });
  } finally {
    await stopWriting();
  }
  await expect(page.getByRole('heading', { name: /writes paused for [\d.]+\sm?s/ })).toBeVisible();
  await expect(page.getByRole('tabpanel')).toContainText(
    `postgresql://127.0.0.1:${destination.port}/${destination.name}`,
  );
  await expect(page.getByRole('button', { name: /^(Start|Stop) pipeline/ })).toHaveCount(0);
  await expect(source.query(VISIT)).rejects.toThrow('read-only');
  const visits = 'select array_agg(id order by id) from visits';
  const written = await source.value<number[]>(visits);
  expect(await destination.value(visits)).toEqual(written);
  expect(await destination.value(`${VISIT} returning id`)).toBeGreaterThan(written.at(-1)!);

  await test.step('the SQL for going back works, and a write to the old database is reported', async () => {
    await page.getByText('How to go back').click();
    await source.query(await page.locator('details pre').innerText());
    await source.query(VISIT);
    await expect(notices(page)).toContainText(/The old database was written to.*public\.visits/);
    await audit(page, 'a finished move');
    await button(page, 'Acknowledge writes').click();
    await button(dialog, 'Acknowledge writes').click();
    await expect(page.getByText('The old database was written to')).toHaveCount(0);
  });
});
