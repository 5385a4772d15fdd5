import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { press, reach, selectByKeys, type } from './support/keyboard';
import {
  button,
  choose,
  field,
  metric,
  open,
  pipelineStatus,
  reload,
  stopPipeline,
  tableState,
} from './support/screen';

test('by keyboard, from the empty page to a live pipeline that is stopped, falls behind and catches up', async ({
  page,
  shop: { source, destination },
}) => {
  const dialog = page.getByRole('dialog');

  await test.step('connect the source', async () => {
    await open(page, '/');
    await audit(page, 'first run');
    await page.keyboard.press('Tab');
    await expect(page.getByRole('link', { name: 'Skip to content' })).toBeInViewport();
    await page.keyboard.press('Enter');
    await page.keyboard.press('Tab');
    await expect(page.getByRole('link', { name: 'Connect a database' })).toBeFocused();
    await press(page.getByRole('link', { name: 'Connect a database' }));
    await type(field(dialog, 'Connection string'), `  "${source.url}" `);
    await type(field(dialog, 'Name'), 'Shop');
    await press(button(dialog, 'Test connection'));
    await expect(dialog).toContainText('The connection works');
    await audit(page, 'connect a database');
    await press(button(dialog, 'Connect database'));
    await expect(page.getByRole('row', { name: /Shop/ })).toContainText('Reachable');
  });

  await test.step('create the pipeline', async () => {
    await press(page.getByRole('link', { name: 'New pipeline' }));
    await expect(page.getByRole('radio', { name: 'Shop' })).toBeChecked();
    await audit(page, 'source step');
    await press(button(page, 'Continue'));
    await type(field(page, 'Connection string'), destination.url);
    await press(button(page, 'Continue'));
    await press(button(page, 'Create a publication'));
    await press(button(dialog, 'Select all'));
    await expect(dialog).toContainText('2 of 2 tables selected');
    await selectByKeys(page, 'Limit a table', 'public.orders');
    await type(field(dialog, 'Row filter'), 'total > 0');
    await press(button(dialog, 'Review SQL'));
    await expect(field(dialog, 'Row filter')).toHaveAccessibleDescription(/outside the replica identity/);
    await audit(page, 'create a publication');
    await type(field(dialog, 'Row filter'), 'WHERE id > 0;');
    await press(button(dialog, 'Review SQL'));
    await expect(dialog.locator('pre')).toContainText(/only "public"."orders"\s+where \(id > 0\);/);
    expect(await source.value('select count(*)::int from pg_publication')).toBe(0);
    await audit(page, 'its SQL');
    await press(button(dialog, 'Create publication'));
    await expect(page.getByRole('radio', { name: 'tailrace' })).toBeChecked();
    await press(button(page, 'Continue'));
    await expect(field(page, 'Pipeline name')).toHaveValue(`Shop to ${destination.name}`);
    await expect(page.getByRole('list', { name: 'Column lists and row filters' })).toContainText('where (id > 0)');
    await expect(page.getByText(/At least 1\sGB/)).toBeVisible();
    await expect(page.getByText(/^8\sGBAuto’s least figure/)).toContainText('while Tailrace is down');
    await press(button(page, 'Create and start pipeline'));
  });

  await test.step('it goes live and streams', async () => {
    await expect(pipelineStatus(page)).toHaveText('Running');
    await expect(tableState(page, 'orders')).toHaveText('Live');
    await expect(tableState(page, 'users')).toHaveText('Live');
    await expect(metric(page, 'Waiting to sync')).toHaveText('Caught up');
    await expect(metric(page, 'Connected')).toHaveText('Connected');
    await reach(button(page.getByRole('region', { name: 'Replication slot' }), 'Last check-in'));
    await expect(page.getByRole('tooltip')).toContainText('last told the source its position');
    await source.query(`insert into users values (101, 'new')`);
    await expect.poll(() => destination.value('select name from users where id = 101')).toBe('new');
  });

  await test.step('stopped, its lag grows in the figure and the chart', async () => {
    const chart = page.getByRole('figure', { name: 'Lag chart' });
    await stopPipeline(page);
    await expect(chart).not.toContainText(/Waiting\s[\d.]+\sMB/);
    await source.query('insert into orders select n, n from generate_series(101, 30000) n');
    await expect(metric(page, 'Waiting to sync')).toHaveText(/[\d.]+\sMB/);
    await expect(metric(page, 'Connected')).toHaveText('Not connected');
    await expect(chart).toContainText(/Waiting\s[\d.]+\sMB/);
    await expect(chart.locator('.recharts-area-curve')).toHaveAttribute('d', /L/);
  });

  await test.step('started again, it catches up', async () => {
    await press(button(page, 'Start pipeline'));
    await expect(pipelineStatus(page)).toHaveText('Running');
    await expect(metric(page, 'Waiting to sync')).toHaveText('Caught up');
    expect(await destination.value('select count(*)::int from orders')).toBe(30000);
  });
});

test('the form names what is wrong, loses nothing, and replaces a table only when told to', async ({
  page,
  browserLog,
  shop: { source, destination },
}) => {
  const dialog = page.getByRole('dialog');
  const reader = await source.newRole();
  await source.query(`grant select on users to ${reader.settings.user}`);
  await source.query('create extension citext; alter table users add alias citext');
  await destination.query(`create schema eu_public; create table eu_public.orders as select -1 as id, 42 as total`);

  await test.step('a source is connected in place, after a wrong password', async () => {
    browserLog.expectStatus(422);
    await open(page, '/database/replication/new?step=4');
    await button(page, 'Continue').click();
    await expect(page.getByText('Choose a source, or connect a database.')).toBeVisible();
    await button(page, 'Connect a database').click();
    await field(dialog, 'Connection string').fill(reader.url.replace(TEST_PASSWORD, 'wrong'));
    await button(dialog, 'Connect database').click();
    await expect(dialog.getByRole('alert')).toContainText(/password/i);
    await dialog.getByRole('radio', { name: 'Separate fields' }).click();
    await expect(field(dialog, 'User')).toHaveValue(reader.settings.user);
    await field(dialog, 'Password').fill(TEST_PASSWORD);
    await button(dialog, 'Connect database').click();
    await expect(page.getByRole('radio', { name: source.name })).toBeChecked();
    const checks = page.getByRole('region', { name: 'Source checks' });
    await expect(checks).toContainText('has no right to replicate');
    await source.query(await checks.locator('pre').innerText());
    await button(checks, 'Check again').click();
    await expect(checks).toBeHidden();
    await button(page, 'Continue').click();
  });

  await test.step('faults are shown at their fields, also a folded one', async () => {
    await field(page, 'Connection string').fill(destination.url);
    await field(page, 'Schema prefix').fill('eu-');
    await button(page, 'Continue').click();
    await expect(field(page, 'Schema prefix')).toHaveAccessibleDescription(/only letters, digits and underscores/);
    await audit(page, 'destination step');
    await field(page, 'Schema prefix').fill('eu_');
    await button(page, 'Continue').click();

    // The role may not publish, so the SQL goes to someone who may.
    await button(page, 'Create a publication').click();
    await button(dialog, 'Select all').click();
    await page.keyboard.press('Escape');
    await expect(page.getByRole('dialog', { name: 'Discard your changes?' })).toBeVisible();
    await page.keyboard.press('Escape');
    await expect(dialog).toContainText('2 of 2 tables selected');
    await button(dialog, 'Review SQL').click();
    await button(dialog, 'It has been run').click();
    await expect(dialog.getByRole('alert')).toContainText('no publication named tailrace yet');
    await source.query((await dialog.locator('pre').innerText()).replace('"orders"', '"orders" (id)'));
    await button(dialog, 'It has been run').click();
    await expect(dialog.getByRole('alert')).toContainText(/not the one that you reviewed.*Only the columns id/s);
    await source.query(await dialog.getByRole('alert').locator('pre').innerText());
    await button(dialog, 'It has been run').click();
    await expect(page.getByRole('radio', { name: 'tailrace' })).toBeChecked();
    await choose(page, 'Initial sync', 'Selected tables only');
    await page.getByRole('listbox', { name: 'Tables to copy' }).press('Space');
    await expect(page.getByRole('option', { name: /orders/, selected: true })).toBeVisible();
    const advanced = page.getByRole('button', { name: /Advanced settings/ });
    await advanced.click();
    await field(page, 'Table sync workers').fill('99');
    await advanced.click();
    await button(page, 'Continue').click();
    await expect(field(page, 'Table sync workers')).toBeFocused();
    await expect(field(page, 'Table sync workers')).toHaveAccessibleDescription(/Use 32 or less/);
    await audit(page, 'data step');
    await field(page, 'Table sync workers').fill('2');
    await button(page, 'Continue').click();
    await field(page, 'Pipeline name').fill('Europe');
  });

  await test.step('going back keeps everything', async () => {
    await page.goBack();
    await expect(field(page, 'Table sync workers')).toHaveValue('2');
    await button(page, 'Back').click();
    await expect(field(page, 'Connection string')).toHaveValue(destination.url);
    await button(page, 'Continue').click();
    await expect(page.getByText('1 of 2 tables selected')).toBeVisible();
    await button(page, 'Continue').click();
    await expect(field(page, 'Pipeline name')).toHaveValue('Europe');
  });

  await test.step('a reload keeps everything but the secret', async () => {
    const kept = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage, location.href]));
    expect(kept).toContain('Europe');
    expect(kept).not.toContain(TEST_PASSWORD);
    await reload(page);
    await expect(page.getByText('Enter the destination’s credentials again')).toBeVisible();
    await expect(field(page, 'Schema prefix')).toHaveValue('eu_');
    await field(page, 'Connection string').fill(destination.url);
    await button(page, 'Continue').click();
    await expect(page.getByText('1 of 2 tables selected')).toBeVisible();
    await button(page, 'Continue').click();
    await expect(field(page, 'Pipeline name')).toHaveValue('Europe');
  });

  await test.step('the SQL that a check offers cures it', async () => {
    const create = button(page, 'Create and start pipeline');
    const grant = page.getByRole('list', { name: 'Checks' }).locator('pre', { hasText: /grant select/i });
    const sql = await grant.innerText();
    await expect(create).toBeDisabled();
    await audit(page, 'review step');
    await source.query(sql);
    await button(page, 'Check again').click();
    await expect(grant).toBeHidden();
    await expect(create).toBeDisabled();
    await page.getByRole('checkbox', { name: 'Replace the existing tables' }).check();
    await expect(page.getByText('public.users.alias (citext) will be text')).toBeVisible();
    await page.getByRole('checkbox', { name: 'Create citext at the destination' }).check();
    expect(await destination.value('select total from eu_public.orders')).toBe(42);
  });

  await test.step('a table is left out of initial sync, so the WAL budget has to be chosen', async () => {
    const create = button(page, 'Create and start pipeline');
    await expect(page.getByText('Auto would never drop')).toContainText('public.users is left out');
    await expect(create).toBeDisabled();
    await page.getByRole('radio', { name: 'A figure' }).click();
    await field(page, 'Most WAL to keep').fill('1 MB');
    await expect(field(page, 'Most WAL to keep')).toHaveAccessibleDescription(/Use 16\sMB or more/);
    await expect(create).toBeDisabled();
    await field(page, 'Most WAL to keep').fill('20GB');
    await create.click();
    await expect(metric(page, 'WAL budget')).toHaveText(/ of 20\sGB$/);
    expect(await destination.value(`select to_regtype('citext')::text`)).toBe('citext');
  });

  await expect(tableState(page, 'orders')).toHaveText('Live');
  await expect(tableState(page, 'users')).toHaveText('Live');
  expect(await destination.value('select count(*)::int from eu_public.orders where id > 0')).toBe(100);
  expect(await destination.value('select count(*)::int from eu_public.orders where id < 0')).toBe(0);
  expect(await destination.value('select count(*)::int from eu_public.users')).toBe(0);
});
