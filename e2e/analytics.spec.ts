import { dirname } from 'node:path';
import { freePort } from '@/lib/host/free-port';
import { DuckdbTarget } from '@/lib/testing/conformance/duckdb-target';
import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, field, open, pipelineStatus, tableState } from './support/screen';

test('a DuckDB pipeline is made in the form, and its cascade waits for a reader', async ({
  page,
  browserLog,
  tailrace: { api },
  shop: { source },
}) => {
  await source.query('create publication shop for table orders, users');
  await api('POST', 'sources', { name: 'Shop', connectionString: source.url });
  const cascade = page.getByRole('region', { name: 'Cascade' });
  const figure = (label: string) =>
    cascade.getByRole('group', { name: label, exact: true }).getByRole('paragraph').last();

  await test.step('a ClickHouse that is not there is named as the cause', async () => {
    await open(page, '/database/replication/new');
    await button(page, 'Continue').click();
    await page.getByRole('radio', { name: 'ClickHouse' }).click();
    await field(page, 'URL').fill('localhost:8123');
    await button(page, 'Test connection').click();
    await expect(page.getByText("Enter the address of ClickHouse's HTTP interface")).toBeVisible();
    browserLog.expectStatus(422);
    await field(page, 'URL').fill(`http://127.0.0.1:${await freePort()}`);
    await field(page.getByRole('main'), 'Database').fill('shop');
    await button(page, 'Test connection').click();
    await expect(page.getByRole('main').getByRole('alert')).toContainText(/reach|refused/);
    await audit(page, 'ClickHouse fields');
  });

  await test.step('create the pipeline', async () => {
    await page.getByRole('radio', { name: 'DuckDB' }).click();
    await field(page, 'Database name').fill('/tmp/shop');
    await button(page, 'Continue').click();
    await expect(page.getByText('Enter a name, not a path.')).toBeVisible();
    await field(page, 'Database name').fill(' Shop ');
    await button(page, 'Continue').click();
    await page.getByRole('radio', { name: 'shop' }).click();
    await button(page, 'Continue').click();
    await expect(field(page, 'Pipeline name')).toHaveValue('Shop to shop');
    await button(page, 'Create and start pipeline').click();
    await expect(pipelineStatus(page)).toHaveText('Running');
    await expect(tableState(page, 'orders')).toHaveText('Live');
    await expect(tableState(page, 'users')).toHaveText('Live');
    await expect(figure('Cascade status')).toHaveText('Up to date');
  });

  const [{ id, destination, settings }] = await api('GET', 'pipelines');
  expect(settings.batchWaitMs).toBe(1000);
  await expect(cascade).toContainText(`duckdb -readonly ${destination.path}`);
  const file = new DuckdbTarget(dirname(dirname(destination.path)));

  await test.step('it waits for a reader, and catches up', async () => {
    const release = await file.hold();
    try {
      await source.query(`insert into users values (101, 'new')`);
      await expect(figure('Cascade status')).toHaveText('Waiting');
      await expect(figure('Staged batches')).toHaveText('1');
      await expect(figure('Oldest staged')).toHaveText(/ago|now/i);
      await expect(cascade).toContainText('has the DuckDB file open. Ingestion goes on');
      await audit(page, 'A waiting cascade');
    } finally {
      await release();
    }
    await button(cascade, 'Cascade now').click();
    await expect(figure('Cascade status')).toHaveText('Up to date');
    await expect(figure('Oldest staged')).toHaveText('None');
    expect(await file.query('select name from public.users where id = 101', 'READ_ONLY')).toEqual([['new']]);
  });

  await test.step('its limit is edited', async () => {
    await open(page, `/database/replication/${id}/edit`);
    await field(page, 'Limit on staged changes (MB)').fill('64');
    await button(page, 'Apply and restart pipeline').click();
    await expect(figure('Staged')).toContainText(/of 64\sMB/);
  });
});
