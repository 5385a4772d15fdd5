import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { audit } from './support/audit';
import { expect, test } from './support/fixtures';
import { press, type } from './support/keyboard';
import {
  button,
  download,
  escapeDialog,
  field,
  metric,
  open,
  pipelineStatus,
  table,
  tableState,
} from './support/screen';

const ROW_MARKER = 'marker-in-a-row';
const LABEL = 'Ticket 4711';
const FILTER_MARKER = 'marker-in-a-filter';

test('a support link, made by keyboard, is live without a cookie, holds no row values, and ends when revoked', async ({
  page,
  stranger,
  browserLog,
  tailrace,
  pipeline,
  shop: { source, destination },
}) => {
  const dialog = page.getByRole('dialog');
  const secrets = new RegExp([ROW_MARKER, FILTER_MARKER, LABEL, TEST_PASSWORD, tailrace.token].join('|'));
  await source.query(`
    create table notes (tag text primary key);
    insert into notes values ('plain');
    alter publication shop add table notes where (tag <> '${FILTER_MARKER}')`);
  await open(page, pipeline.path);
  await expect(tableState(page, 'notes')).toHaveText('Live');

  await press(button(page, 'Share'));
  await expect(dialog).toContainText('will not work from outside');
  await expect(dialog.getByRole('heading', { level: 3 }).first()).toHaveText('Support bundle');
  await expect(dialog.getByRole('region', { name: 'Link to this page' })).toContainText(page.url());
  await type(field(dialog, 'Label'), ` ${LABEL} `);
  await press(button(dialog, 'Create support link'));
  const links = dialog.getByRole('list', { name: 'Support links' });
  await expect(links).toContainText(`${LABEL}Expires in 7 d`);
  const url = await links.locator('pre').innerText();
  await audit(page, 'share');

  await test.step('a stranger watches a table fail', async () => {
    await open(stranger, url);
    await expect(stranger.getByRole('heading', { level: 1 })).toHaveText('Shop to warehouse');
    await expect(pipelineStatus(stranger)).toHaveText('Running');
    await expect(metric(stranger, 'Slot status')).toHaveText('Reserved');
    await expect(stranger.getByRole('button', { name: /Restart|Stop|Pause|Share/ })).toHaveCount(0);
    await expect(stranger.locator('meta[name=robots]')).toHaveAttribute('content', /noindex/);
    await expect(stranger.locator('meta[name=referrer]')).toHaveAttribute('content', 'no-referrer');

    await destination.query('alter table users add constraint short_names check (length(name) < 10)');
    await source.query(`insert into users values (500, '${ROW_MARKER}')`);
    await expect(tableState(stranger, 'users')).toHaveText('Error');
    await expect(table(stranger, 'users')).toContainText('short_names');
    expect(await stranger.context().cookies()).toEqual([]);
    await audit(stranger, 'support link');
    for (const name of ['Logs', 'Configuration', 'Activity']) {
      await stranger.getByRole('tab', { name }).click();
      await audit(stranger, `support link, ${name}`);
    }
  });

  await test.step('the operator can see the row, and support cannot', async () => {
    const read = (path: string) => tailrace.api('GET', path).then((answer) => JSON.stringify(answer));
    await expect.poll(() => read('logs')).toContain(ROW_MARKER);
    const html = await (await stranger.request.get(url)).text();
    const json = await (await stranger.request.get(url.replace('/support/', '/api/v1/support/'))).text();
    const bundle = await download(page, 'Download support bundle');
    expect(JSON.parse(bundle).pipeline.id).toBe(pipeline.id);
    for (const text of [html, json, bundle]) {
      expect(text).toContain('short_names');
      expect(text).not.toMatch(secrets);
    }
  });

  await test.step('a double click makes one link, however quick or slow it is', async () => {
    const create = button(dialog, 'Create support link');
    const revoke = button(links.getByRole('listitem').filter({ hasText: 'Unlabelled link' }), 'Revoke');
    await create.evaluate((element: HTMLElement) => [element.click(), element.click()]);
    await expect(links.locator('pre')).toHaveCount(2);
    await expect(create).toBeEnabled();
    await create.hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await revoke.click();
    await expect(revoke).toBeHidden();
    expect((await tailrace.api('GET', `pipelines/${pipeline.id}/shares`)).shares).toMatchObject([{ label: LABEL }]);
  });

  await test.step('revoked, it ends on the open page and on a new visit', async () => {
    browserLog.expectStatus(404);
    await press(button(links, 'Revoke'));
    await expect(links).toBeHidden();
    await escapeDialog(page);
    await expect(button(page, 'Share')).toBeFocused();
    await expect(stranger.getByRole('heading', { level: 1 })).toHaveText('This link no longer works');
    const response = await stranger.reload();
    expect(response!.status()).toBe(404);
    expect(await response!.text()).not.toContain('Shop to warehouse');
    await expect(stranger.getByRole('heading', { level: 1 })).toHaveText('This link no longer works');
    await audit(stranger, 'dead link');
  });
});
