import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { button, open, pipelineStatus } from './support/screen';

test('the palette goes anywhere, trouble first, and the tab tells of trouble on any page', async ({
  page,
  browserLog,
  tailrace,
  pipeline,
  shop: { source, destination },
}) => {
  const palette = page.getByRole('dialog', { name: 'Command palette' });
  const [input, selected] = [palette.getByRole('combobox'), palette.getByRole('option', { selected: true })];
  const icon = page.locator('link[rel=icon]').last();
  await open(page, '/settings/access');

  await test.step('by keyboard', async () => {
    await page.keyboard.press('ControlOrMeta+k');
    await expect(palette).toBeVisible();
    await page.keyboard.type('WAREHOUSE shop');
    await expect(input).toHaveValue('WAREHOUSE shop');
    await expect(selected).toHaveText(/^Shop to warehouse.*Running$/);
    await expect(input).toHaveAttribute('aria-activedescendant', (await selected.getAttribute('id'))!);
    await page.keyboard.press('Enter');
    await expect(pipelineStatus(page)).toHaveText('Running');
    await expect(page).toHaveURL(pipeline.path);
    await expect(page).toHaveTitle(/^Shop to warehouse/);
  });

  await test.step('a table fails', async () => {
    await destination.query('alter table users add constraint short_names check (length(name) < 10)');
    await source.query(`insert into users values (500, 'much too long a name')`);
    await expect(page).toHaveTitle(/^1 (warning|critical) · Shop to warehouse/);
    await expect(icon).toHaveAttribute('href', /^data:image/);
    await button(page, 'Go to…').click();
    await expect(palette.getByRole('group', { name: 'Needs attention' })).toContainText('public.users');
    await audit(page, 'command palette');
    await input.fill('PUBLIC s');
    await expect(palette.getByRole('option')).toHaveText([/^public.users.*Error$/, /^public.orders.*Live$/]);
    await page.keyboard.press('ArrowDown');
    await expect(selected).toContainText('public.orders');
    await page.keyboard.press('Escape');
    await expect(button(page, 'Go to…')).toBeFocused();
  });

  await test.step('on a phone', async () => {
    await page.setViewportSize({ width: 390, height: 844 });
    await button(page, 'Go to…').click();
    await input.fill('sources');
    await palette.getByRole('group', { name: 'Pages' }).getByRole('option', { name: 'Sources' }).click();
    await expect(page).toHaveTitle(/^1 (warning|critical) · Sources · Tailrace$/);
    await expect(page.getByText('wal_level logical')).toBeVisible();
  });

  await test.step('a hidden tab loses Tailrace, and finds it again with all well', async () => {
    browserLog.expectError(/ERR_INTERNET_DISCONNECTED/);
    await page.evaluate(() => Object.defineProperty(document, 'visibilityState', { value: 'hidden' }));
    await page.context().setOffline(true);
    await destination.query('alter table users drop constraint short_names');
    await tailrace.api('POST', `pipelines/${pipeline.id}/tables/restart`, { scope: 'failed' });
    await expect(page).toHaveTitle('Cannot reach Tailrace · Sources · Tailrace');
    await page.context().setOffline(false);
    await expect(page).toHaveTitle('Sources · Tailrace');
    await expect(icon).toHaveAttribute('href', /\/icon.svg$/);
  });
});
