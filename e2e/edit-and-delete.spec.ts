import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { menuByKeys, press, type } from './support/keyboard';
import { button, field, open, pickFromMenu, pipelineStatus, tableState } from './support/screen';

test('a pipeline is edited, its passwords rotated, and it is deleted with its source', async ({
  page,
  browserLog,
  tailrace,
  pipeline,
  shop: { source, destination },
}) => {
  const dialog = page.getByRole('dialog');
  const [sourceAdmin, destinationAdmin] = await Promise.all([
    source.newRole('superuser'),
    destination.newRole('superuser'),
  ]);
  const rowVersion = () => destinationAdmin.value('select xmin::text from orders where id = 1');
  const firstCopy = await rowVersion();

  async function expectStreamingWithNoNewCopy(id: number) {
    await sourceAdmin.query('insert into orders values ($1, 7)', [id]);
    await expect.poll(() => destinationAdmin.value('select total from orders where id = $1', [id])).toBe(7);
    expect(await rowVersion()).toBe(firstCopy);
  }

  const speedLimit = page.getByLabel('Copy speed limit');
  const stored = () => tailrace.api('GET', `pipelines/${pipeline.id}/summary`);

  await test.step('a name and a speed limit leave the process alone, and do not wait for the source', async () => {
    const sender = () => sourceAdmin.value(`select active_pid from pg_replication_slots where slot_name like '%main'`);
    const before = await sender();
    await page.route(/\/(preflight|publications)$/, () => undefined);
    await open(page, `${pipeline.path}/edit?advanced=1`);
    await expect(speedLimit).toHaveAttribute('placeholder', 'No limit');
    await speedLimit.fill('0');
    await button(page, 'Apply changes').click();
    await expect(speedLimit).toHaveAccessibleDescription(/Use 1\skB\/s or more, or leave it empty/);
    await speedLimit.fill('0.5');
    await field(page, 'Pipeline name').fill('Slowed');
    await expect(page.getByText('The pipeline will not restart')).toBeVisible();
    await button(page, 'Apply changes').click();
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('Slowed');
    await page.unrouteAll();
    expect(await stored()).toMatchObject({ state: 'running', settings: { maxCopyBytesPerSecond: 512 * 1024 } });
    await expectStreamingWithNoNewCopy(200);
    expect(await sender()).toBe(before);
  });

  await test.step('a stopped pipeline is started only by the button that says so', async () => {
    await tailrace.api('POST', `pipelines/${pipeline.id}/stop`);
    await open(page, `${pipeline.path}/edit?advanced=1`);
    await expect(speedLimit).toHaveValue('0.5');
    await expect(button(page, 'Apply without starting')).toBeVisible();
    await speedLimit.clear();
    await speedLimit.press('Enter');
    await expect(pipelineStatus(page)).toHaveText('Stopped');
    expect(await stored()).toMatchObject({ state: 'stopped', settings: { maxCopyBytesPerSecond: null } });
    await open(page, `${pipeline.path}/edit`);
    await button(page, 'Apply and start pipeline').click();
    await expect(pipelineStatus(page)).toHaveText('Running');
  });

  await test.step('settings and the destination’s password', async () => {
    await destinationAdmin.query(`alter role postgres password 'rotated at the destination'`);
    await open(page, `${pipeline.path}/edit?advanced=1`);
    expect(await page.content()).not.toContain(TEST_PASSWORD);
    await expect(field(page, 'Password')).toHaveValue('');
    await audit(page, 'edit a pipeline');
    await field(page, 'Password').fill('rotated at the destination');
    await field(page, 'Pipeline name').fill('Renamed');
    await page.getByLabel('Largest automatic copy').fill('0.5');
    await page.getByLabel('Give up no sooner than').fill('1.5');
    await button(page, 'Apply and restart pipeline').click();
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('Renamed');
    await expect(pipelineStatus(page)).toHaveText('Running');
    await expect(tableState(page, 'orders')).toHaveText('Live');
    const { settings } = await tailrace.api('GET', `pipelines/${pipeline.id}`);
    expect(settings).toMatchObject({ maxAutomaticCopyBytes: 512 * 1024 ** 2, giveUpAfterMs: 90 * 60_000 });
    await expectStreamingWithNoNewCopy(201);
  });

  await test.step('the source’s password is tested before it is saved', async () => {
    browserLog.expectStatus(422);
    await page.getByRole('link', { name: 'Sources' }).click();
    await pickFromMenu(page, 'Actions for Shop', 'Edit source');
    await button(dialog, 'Test connection').click();
    await expect(dialog).toContainText('The connection works');
    await audit(page, 'edit a source');
    await field(dialog, 'Host').fill('localhost');
    await expect(field(dialog, 'Password')).toHaveAccessibleDescription(/enter the password again/);
    await field(dialog, 'Host').fill('127.0.0.1');

    await sourceAdmin.query(`alter role postgres password 'rotated at the source'`);
    await field(dialog, 'Password').fill('mistyped');
    await button(dialog, 'Save source').click();
    await expect(dialog.getByRole('alert')).toContainText(/password/i);
    await field(dialog, 'Password').fill('rotated at the source');
    await button(dialog, 'Save source').click();
    await expect(dialog).toBeHidden();
    await sourceAdmin.query('select pg_terminate_backend(active_pid) from pg_replication_slots');
    await expectStreamingWithNoNewCopy(202);
  });

  await test.step('a new publication replaces a table of the destination only when told to', async () => {
    await sourceAdmin.query(
      'create extension citext; create table refunds (id int primary key); create table mails (address citext primary key); create publication wider for table orders, refunds, mails',
    );
    await destinationAdmin.query('create table refunds as select -1 as id');
    await open(page, `${pipeline.path}/edit`);
    await page.getByRole('radio', { name: 'wider' }).click();
    await expect(page.getByText('A new publication starts from scratch')).toBeVisible();
    await page.getByRole('checkbox', { name: 'Create citext at the destination' }).check();
    await button(page, 'Apply and restart pipeline').click();
    await page.getByRole('checkbox', { name: 'Replace the existing tables' }).check();
    expect(await destinationAdmin.value('select id from refunds')).toBe(-1);
    await button(page, 'Apply and restart pipeline').click();
    await expect(tableState(page, 'refunds')).toHaveText('Live');
    expect(await destinationAdmin.value('select count(*)::int from refunds')).toBe(0);
    expect(await destinationAdmin.value(`select to_regtype('citext')::text`)).toBe('citext');
  });

  await test.step('so does a table that is published later, and finds one in its way', async () => {
    await destinationAdmin.query('create table late as select -1 as id');
    await sourceAdmin.query('create table late (id int primary key); alter publication wider add table late');
    await expect(tableState(page, 'late')).toHaveText('Error');
    await button(page, 'Write into this table').click();
    await button(page.getByRole('dialog'), 'Write into this table').click();
    await expect(tableState(page, 'late')).toHaveText('Live');
    expect(await destinationAdmin.value('select count(*)::int from late')).toBe(0);
  });

  await test.step('a source in use cannot be deleted', async () => {
    await page.getByRole('link', { name: 'Sources' }).click();
    await expect(page.getByRole('table', { name: 'Sources' })).toBeVisible();
    await audit(page, 'sources');
    await button(page, 'Actions for Shop').click();
    const item = page.getByRole('menuitem', { name: /Delete source/ });
    await expect(item).toBeDisabled();
    await expect(item).toContainText('In use by 1 pipeline');
    await audit(page, 'a menu');
  });

  await test.step('deleting the pipeline by keyboard takes its name, and leaves the data', async () => {
    // A poll that is under way may find it gone.
    browserLog.expectStatus(404);
    await open(page, pipeline.path);
    await menuByKeys(page, 'Actions for Renamed', 'Delete pipeline');
    await expect(button(dialog, 'Delete pipeline')).toBeDisabled();
    await audit(page, 'delete a pipeline');
    await type(dialog.getByRole('textbox'), 'Renamed');
    await press(button(dialog, 'Delete pipeline'));
    await expect(page.getByRole('heading', { name: 'Create your first pipeline' })).toBeVisible();
    await expect.poll(() => sourceAdmin.value('select count(*)::int from pg_replication_slots')).toBe(0);
    expect(await destinationAdmin.value('select count(*)::int from orders')).toBe(103);
  });

  await test.step('then the source can go', async () => {
    await press(page.getByRole('link', { name: 'Sources' }));
    await expect(page.getByText('Nothing is replicated yet')).toBeVisible();
    await menuByKeys(page, 'Actions for Shop', 'Delete source');
    await audit(page, 'delete a source');
    await press(button(dialog, 'Delete source'));
    await expect(page.getByText('No sources yet')).toBeVisible();
    // Its menu has gone with it.
    await expect(page.getByRole('main')).toBeFocused();
  });
});
