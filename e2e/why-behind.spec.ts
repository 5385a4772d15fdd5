import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { findIncident, untilRecorded } from './support/incident';
import { notices, open, table, tableState } from './support/screen';

test('a lock at the destination is found from the page alone, cured with the SQL that it gives, and kept as an incident', async ({
  page,
  shop: { source, destination },
  pipeline,
}) => {
  await source.query(`update users set name = 'renamed' where id = 1`);
  const locker = await destination.connect();
  await locker.query(`set application_name = 'nightly_report'; begin; lock table orders`);
  const { pid } = (await locker.query('select pg_backend_pid() as pid')).rows[0];
  await open(page, `${pipeline.path}?range=15m`);
  await source.query('update orders set total = 0 where id < 100');

  await expect(notices(page)).toContainText(`Process ${pid}, from nightly_report as postgres, has had a transaction`);
  await expect(notices(page)).toContainText(/open for \d[\w\s]+, and is idle/);
  await expect(tableState(page, 'orders')).toHaveText('Error');
  await expect(table(page, 'orders')).toContainText(`process ${pid}`);
  await expect(page.getByRole('figure', { name: 'Where the time went chart' })).toContainText(/Locked [1-9]\d*%/);

  await untilRecorded(page, '1 table failed');
  await destination.query(await notices(page).getByText('pg_terminate_backend').innerText());
  await expect(tableState(page, 'orders')).toHaveText('Live');
  await expect(notices(page)).toBeHidden();
  const busiest = page.getByRole('figure', { name: 'Changes by table' }).getByRole('listitem');
  await expect(busiest).toHaveText([/public\.orders.*99%/, /public\.users.*1%/]);
  await audit(page, 'where the time went');

  const markdown = await findIncident(page, '1 table failed', [
    new RegExp(
      `public.orders is not being replicated. The destination has a lock in the way. It is held by process ${pid}`,
    ),
    new RegExp(`Process ${pid} is no longer in the way`),
  ]);
  expect(markdown).not.toContain('nightly');

  await open(page, `/logs/replication?pipeline=${pipeline.id}`);
  await expect(page.getByRole('main')).toContainText(`Process ${pid} is no longer in the way`);
});
