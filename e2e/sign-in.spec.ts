import { startIdentityProvider } from '@/lib/testing/identity-provider';
import { audit } from './support/audit';
import { PIPELINE_NAME, test as dashboardTest } from './support/dashboard-fixtures';
import { expect, test } from './support/fixtures';
import { press, type } from './support/keyboard';
import { button, choose, field, hydrated, open } from './support/screen';

test('signing in by keyboard leads back to the link that was opened, also when a session ends', async ({
  stranger: page,
  browserLog,
  tailrace,
}) => {
  const wanted = '/logs/replication?level=error&range=7d#content';
  browserLog.expectStatus(400, 401);

  await open(page, `/login?token=${tailrace.token.slice(0, -1)}`);
  await expect(field(page, 'Token')).toHaveAccessibleDescription(/The token in that link is not valid/);

  await open(page, wanted);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Sign in to Tailrace');
  await press(button(page, 'Sign in'));
  await expect(field(page, 'Token')).toHaveAccessibleDescription('Enter a token.');
  await type(field(page, 'Token'), 'not-the-token');
  await press(button(page, 'Sign in'));
  await expect(field(page, 'Token')).toHaveAccessibleDescription('The token is not valid.');
  await audit(page, 'sign in');
  await type(field(page, 'Token'), ` ${tailrace.token} `);
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(wanted);
  await expect(page.getByRole('combobox', { name: 'Level' })).toHaveText('Errors');
  await hydrated(page);

  await page.context().clearCookies();
  await expect(page).toHaveURL(/\/sign-in\?next=/);
  await hydrated(page);
  await type(field(page, 'Token'), `${tailrace.origin}/login?token=${tailrace.token}`);
  await press(button(page, 'Sign in'));
  await expect(page).toHaveURL(wanted);

  await hydrated(page);

  await test.step('a revoked link says so, and every tab follows a change of user', async () => {
    const [revoked, viewer] = await Promise.all(
      ['Gone', 'Ada'].map((name) => tailrace.api('POST', 'tokens', { name, role: 'viewer' })),
    );
    await tailrace.api('DELETE', `tokens/${revoked.id}`);
    const other = await page.context().newPage();
    await open(other, `/login?token=${revoked.token}&next=/database/sources`);
    await expect(field(other, 'Token')).toHaveAccessibleDescription(/The token in that link is not valid/);
    await press(button(other, 'Continue as admin'));
    await expect(other).toHaveURL('/database/sources');
    await open(other, `/login?token=${viewer.token}`);
    await other.close();
    await expect(page.getByRole('complementary')).toContainText('Signed in as AdaViewer');
    await expect(page).toHaveURL(wanted);
    await hydrated(page);
  });

  await page.setViewportSize({ width: 390, height: 844 });
  await press(button(page, 'Open navigation'));
  await audit(page, 'navigation drawer');
  await press(button(page.getByRole('dialog'), 'Sign out'));
  await expect(page).toHaveURL(/\/sign-in/);
  expect(await page.context().cookies()).toEqual([]);
});

dashboardTest(
  'a person signs in through the provider, lands on a shared pipeline URL, and is signed out under Access',
  async ({ page: admin, stranger: page, browserLog, tailrace, dashboard, pipeline }) => {
    const provider = await startIdentityProvider(tailrace.origin);
    const wanted = `${pipeline.path}?range=24h#tables`;
    const dialog = admin.getByRole('dialog');
    browserLog.expectStatus(401);
    browserLog.expectError(new RegExp(`^Requested ${provider.variables.TAILRACE_OIDC_ISSUER}/`));
    provider.accounts.guest = { name: 'Guest', groups: ['sales'] };
    provider.accounts.ada = { name: 'Ada Lovelace', email: 'ada@example.com', groups: ['staff', 'on-call'] };
    async function signInAs(account: string, trigger: string) {
      await hydrated(page);
      await press(button(page, trigger));
      await field(page, 'Account').fill(account);
      await button(page, 'Continue').click();
    }

    try {
      await dashboard.restart(provider.variables);
      await open(page, wanted);
      await signInAs('guest', 'Continue with single sign-on');
      await expect(page.getByRole('main').getByRole('alert')).toContainText('You have no role in Tailrace');
      await hydrated(page);
      await audit(page, 'refused by single sign-on');
      await signInAs('ada', 'Use another account');
      await expect(page).toHaveURL(wanted);
      await expect(page.getByRole('heading', { level: 1 })).toHaveText(PIPELINE_NAME);
      await expect(page.getByRole('complementary')).toContainText('Signed in as Ada LovelaceOperator');

      await open(admin, '/settings/access');
      await expect(admin.getByRole('row', { name: /Ada Lovelace/ })).toContainText(
        'ada@example.com · 1 sessionOperator',
      );
      expect(await admin.content()).not.toContain(provider.variables.TAILRACE_OIDC_CLIENT_SECRET);
      await button(admin, 'Create token').click();
      await field(dialog, 'Name').fill('On call');
      await choose(admin, 'Expires', 'In 7 days');
      await button(dialog, 'Create token').click();
      const token = await dialog.getByRole('group', { name: 'Token' }).locator('pre').innerText();
      await button(dialog, 'Done').click();
      await expect(admin.getByRole('row', { name: /On call/ })).toContainText(
        /^On call token \w{8}.*by admin token \w{8}.*in 7 d/,
      );
      await audit(admin, 'Access with people');
      await button(admin, 'Sign out Ada Lovelace').click();
      await button(dialog, 'Sign out').click();
      await expect(page).toHaveURL(/\/sign-in\?next=/);

      provider.close();
      await hydrated(page);
      await button(page, 'Continue with single sign-on').click();
      await expect(page.getByRole('main').getByRole('alert')).toContainText('Single sign-on is not available');
      await hydrated(page);
      await field(page, 'Token').fill(token);
      await button(page, 'Sign in').click();
      await expect(page).toHaveURL(wanted);
    } finally {
      provider.close();
    }
  },
);
