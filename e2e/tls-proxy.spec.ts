import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as forward, type IncomingHttpHeaders } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { startIdentityProvider } from '@/lib/testing/identity-provider';
import { issueCertificates } from '@/lib/testing/tls-server';
import { expect, PIPELINE_NAME, test } from './support/dashboard-fixtures';
import { button, escapeDialog, field, hydrated, open } from './support/screen';

/** What a proxy does to a request's headers. */
const PROXIES: Record<string, (port: number) => IncomingHttpHeaders> = {
  'passes on the host and the scheme, as deploy/nginx.conf does': () => ({ 'x-forwarded-proto': 'https' }),
  "says nothing of them, as nginx's defaults do": (port) => ({ host: `127.0.0.1:${port}` }),
};

test('sign-in and a support link work through a proxy that does TLS', async ({
  browser,
  tailrace,
  dashboard,
  pipeline,
}) => {
  const port = dashboard.variables.PORT;
  const { dir } = issueCertificates();
  const [key, cert] = ['server.key', 'server.crt'].map((name) => readFileSync(join(dir, name)));
  let changedHeaders: IncomingHttpHeaders = {};
  const proxy = createServer({ key, cert }, (request, response) => {
    const headers = { ...request.headers, ...changedHeaders };
    const onward = forward({ host: '127.0.0.1', port, method: request.method, path: request.url, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const publicUrl = `https://localhost:${proxy.address().port}`;
  const provider = await startIdentityProvider(publicUrl);
  provider.accounts.ada = { groups: 'staff' };

  try {
    await dashboard.restart({ TAILRACE_PUBLIC_URL: publicUrl, ...provider.variables });
    for (const [name, headersFor] of Object.entries(PROXIES)) {
      await test.step(`a proxy that ${name}`, async () => {
        changedHeaders = headersFor(port);
        // The certificate's authority is the test's own, which the browser does not know.
        const options = { baseURL: publicUrl, ignoreHTTPSErrors: true };
        const [page, stranger] = [await browser.newPage(options), await browser.newPage(options)];
        const origins = new Set<string>();
        for (const one of [page, stranger]) one.on('request', (request) => origins.add(new URL(request.url()).origin));

        await open(page, pipeline.path);
        await field(page, 'Token').fill(tailrace.token);
        await button(page, 'Sign in').click();
        await expect(page).toHaveURL(pipeline.path);
        expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);

        await hydrated(page);
        await button(page, 'Share').click();
        await button(page, 'Create support link').click();
        const links = page.getByRole('list', { name: 'Support links' });
        const link = await links.locator('pre').innerText();
        expect(link).toMatch(new RegExp(`^${publicUrl}/support/`));
        await open(stranger, link);
        await expect(stranger.getByRole('heading', { level: 1 })).toHaveText(PIPELINE_NAME);
        expect(await stranger.context().cookies()).toEqual([]);
        await button(links, 'Revoke').click();
        await expect(stranger.getByRole('heading', { level: 1 })).toHaveText('This link no longer works');

        await escapeDialog(page);
        await button(page, 'Sign out').click();
        await expect(page).toHaveURL(/\/sign-in/);
        expect(await page.context().cookies()).toEqual([]);

        await open(stranger, `/login?token=${tailrace.token}&next=${pipeline.path}`);
        await expect(stranger).toHaveURL(pipeline.path);
        expect(await stranger.context().cookies()).toMatchObject([{ secure: true }]);
        expect([...origins]).toEqual([publicUrl]);

        // Begun past the proxy, single sign-on still ends on the public address.
        await open(page, tailrace.origin + pipeline.path);
        await button(page, 'Continue with single sign-on').click();
        await field(page, 'Account').fill('ada');
        await button(page, 'Continue').click();
        await expect(page).toHaveURL(publicUrl + pipeline.path);
        expect(await page.context().cookies(publicUrl)).toMatchObject([{ secure: true, httpOnly: true }]);
        await Promise.all([page.close(), stranger.close()]);
      });
    }
  } finally {
    proxy.close().closeAllConnections();
    provider.close();
  }
});
