import type { Route } from '@playwright/test';
import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { metric, notices, open } from './support/screen';
import { letIntoStore } from './support/trouble';

test('a slow page and a state store that is down are each shown as such, and pass by themselves', async ({
  page,
  browserLog,
  tailrace,
  pipeline,
}) => {
  const title = page.getByRole('heading', { level: 1 });

  await test.step('the old page stays under a bar until the new one has its data', async () => {
    await open(page, '/database/replication');
    const held = new Promise<Route>((resolve) => void page.route(/_rsc=/, resolve, { times: 1 }));
    await page.getByRole('table', { name: 'Pipelines' }).getByRole('link', { name: 'Shop to warehouse' }).click();
    const bar = page.getByRole('progressbar', { name: 'Loading the page' });
    await expect(bar).toBeVisible();
    await expect(title).toHaveText('Replication');
    await (await held).continue();
    await expect(title).toHaveText('Shop to warehouse');
    await expect(bar).toBeHidden();
  });

  browserLog.expectStatus(500, 503);
  // React reports that the server could not render the page.
  browserLog.expectError(/React error #441/);
  await letIntoStore(tailrace, false);

  await test.step('an open page keeps its figures, and they grow old', async () => {
    await expect(notices(page)).toContainText('state store cannot be reached');
    await expect(metric(page, 'Slot status')).toHaveText('Reserved');
    const checkIn = metric(page, 'Last check-in');
    await expect(checkIn).not.toHaveText(await checkIn.innerText());
  });

  await test.step('a new page gives the cause, and opens once the store is back', async () => {
    await open(page, pipeline.path);
    await expect(title).toHaveText('The state store cannot be reached');
    await audit(page, 'state store down');
    await letIntoStore(tailrace, true);
    await expect(title).toHaveText('Shop to warehouse');
  });
});
