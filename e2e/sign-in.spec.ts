import { expect, test } from './support/fixtures';
import { button, field, hydrated, open } from './support/screen';

test('signing in leads back to the link that was opened, also when a session ends', async ({
  stranger: page,
  browserLog,
  tailrace,
}) => {
  const wanted = '/logs/replication?level=error&range=7d';
  browserLog.expectStatus(401);

  await open(page, wanted);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Sign in to Tailrace');
  await field(page, 'Token').fill('not-the-token');
  await button(page, 'Sign in').click();
  await expect(field(page, 'Token')).toHaveAttribute('aria-invalid', 'true');
  await field(page, 'Token').fill(` ${tailrace.token} `);
  await field(page, 'Token').press('Enter');
  await expect(page).toHaveURL(wanted);
  await expect(page.getByRole('combobox', { name: 'Level' })).toHaveText('Errors');
  await hydrated(page);

  await page.context().clearCookies();
  await expect(page).toHaveURL(/\/sign-in\?next=/);
  await hydrated(page);
  await field(page, 'Token').fill(`${tailrace.origin}/login?token=${tailrace.token}`);
  await button(page, 'Sign in').click();
  await expect(page).toHaveURL(wanted);

  await hydrated(page);
  await button(page, 'Sign out').click();
  await expect(page).toHaveURL(/\/sign-in/);
  expect(await page.context().cookies()).toEqual([]);
});
