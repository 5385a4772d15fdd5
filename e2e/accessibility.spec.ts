import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, field, open, tableState } from './support/screen';
import { rejectAnOrder } from './support/trouble';

test('the pages of a first visit have no serious accessibility finding', async ({
  page,
  stranger,
  browserLog,
  shop,
}) => {
  const dialog = page.getByRole('dialog');
  await shop.source.query('create table keyless (note text)');
  await shop.destination.query('create table orders (id int)');
  browserLog.expectStatus(404);
  for (const path of ['/sign-in', '/support/no-such-link']) {
    await open(stranger, path);
    await audit(stranger, path);
  }

  await open(page, '/database/replication');
  await audit(page, 'first run');

  await open(page, '/database/replication/new');
  await button(page, 'Connect a database').click();
  await field(dialog, 'Connection string').fill(shop.source.url);
  await dialog.getByRole('radio', { name: 'Separate fields' }).click();
  await audit(page, 'connect a database');
  await button(dialog, 'Connect database').click();
  await expect(dialog).toBeHidden();
  await audit(page, 'source step');
  await button(page, 'Continue').click();
  await field(page, 'Connection string').fill(shop.destination.url);
  await button(page, 'Continue').click();
  await button(page, 'Create a publication').click();
  await button(dialog, 'Select all').click();
  await expect(dialog).toContainText('2 of 3 tables selected');
  await audit(page, 'create a publication');
  await button(dialog, 'Review SQL').click();
  await button(dialog, 'Create publication').click();
  await expect(dialog).toBeHidden();
  await button(page, 'Continue').click();
  await expect(page.getByRole('checkbox', { name: 'Replace the existing tables' })).toBeVisible();
  await audit(page, 'review step');
});

test('the pages of a troubled pipeline have no serious accessibility finding', async ({
  page,
  stranger,
  tailrace,
  shop,
  pipeline,
}) => {
  await rejectAnOrder(shop, 500);
  await open(page, pipeline.path);
  await expect(tableState(page, 'orders')).toHaveText('Error');
  await audit(page, 'pipeline');
  await button(page, 'Share').click();
  await button(page, 'Create support link').click();
  await expect(button(page, 'Revoke')).toBeVisible();
  await audit(page, 'share');

  for (const path of [
    '/database/replication',
    `${pipeline.path}/edit?advanced=1`,
    '/database/sources',
    '/database/ingests',
    '/logs/replication',
  ]) {
    await open(page, path);
    await audit(page, path);
  }

  await open(stranger, (await tailrace.api('POST', `pipelines/${pipeline.id}/shares`, {})).url);
  await audit(stranger, 'support link');
});
