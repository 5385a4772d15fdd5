import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, notices, open, pipelineStatus, table, tableState } from './support/screen';

test('a difference is found, shown with its key, and cured by a repair that outlasts a stop', async ({
  page,
  shop,
  pipeline,
  tailrace,
}) => {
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

  const orders = table(page, 'orders');
  const bar = orders.getByRole('progressbar', { name: 'Repair of public.orders' });
  const limitSpeed = (maxCopyBytesPerSecond: number | null) =>
    tailrace.api('PATCH', `pipelines/${pipeline.id}`, { settings: { maxCopyBytesPerSecond } });
  // So many rows, read so slowly, that the repair cannot end before the limit is lifted.
  await shop.source.query('insert into orders select n, n from generate_series(101, 50000) n; analyze orders');
  await expect.poll(() => shop.destination.value('select count(*)::int from orders')).toBe(50_000);
  // A pipeline measures its tables when it starts, and then only once a minute.
  await tailrace.api('POST', `pipelines/${pipeline.id}/restart`);
  await expect
    .poll(async () => (await tailrace.api('GET', `pipelines/${pipeline.id}`)).tables[0].sizeBytes)
    .toBeGreaterThan(1e6);
  await limitSpeed(4096);

  await button(page, 'Repair tables that differ').click();
  await expect(dialog.getByRole('list', { name: 'Affected tables' }).getByRole('listitem')).toHaveText([
    /public\.orders.*Repair/,
  ]);
  await expect(dialog).toContainText('At the limit of 4 kB/s');
  await button(dialog, 'Repair table').click();
  await expect(bar).toBeVisible();
  await expect(orders).toContainText('0 added, 1 changed, 0 removed so far');

  await page.getByRole('tab', { name: 'Overview' }).click();
  await expect(tableState(page, 'orders')).toHaveText('Repairing');
  await expect(tableState(page, 'users')).toHaveText('Live');
  await button(page, 'Stop pipeline').click();
  await button(dialog, 'Stop pipeline').click();
  await expect(pipelineStatus(page)).toHaveText('Stopped');
  await expect(orders).toContainText(/rows compared.*goes on from here when the pipeline is started/);
  await expect(bar).toBeVisible();
  await audit(page, 'a stopped repair');
  await button(page, 'Start pipeline').click();
  await expect(pipelineStatus(page)).toHaveText('Running');
  await limitSpeed(null);
  await expect(orders).toContainText(/Repaired .*: 0 added, 1 changed, 0 removed/);

  await page.getByRole('tab', { name: 'Verification' }).click();
  await expect(orders).toContainText(/Resolved since.*Repaired .*: 0 added, 1 changed, 0 removed/);
  await expect(page.getByText('1 table differs from the source')).toBeHidden();
  expect(await shop.destination.value('select total from orders where id = 42')).toBe(42);

  await button(page, 'Set schedule').click();
  await dialog.getByRole('combobox', { name: 'Repeat' }).click();
  await page.getByRole('option', { name: 'Every day' }).click();
  await audit(page, 'set a schedule');
  await button(dialog, 'Set schedule').click();
  await expect(page.getByText(/Every day · next in/)).toBeVisible();
});
