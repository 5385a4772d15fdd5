import type { Page } from '@playwright/test';
import pg from 'pg';
import { PrivateStore } from '@/lib/cli/private-store';
import { generateHistory } from './bench/dashboard/generated-history';
import { audit, auditDialog } from './support/audit';
import { expect, test } from './support/fixtures';
import { press, reach, type } from './support/keyboard';
import { button, download, field, open, reload } from './support/screen';

const [MINUTE_MS, HOUR_MS] = [60_000, 3_600_000];

test.use({ hasTouch: true });

function rangeInUrl(page: Page) {
  const [fromMs, toMs] = ['from', 'to'].map((name) => Date.parse(new URL(page.url()).searchParams.get(name)!));
  return { fromMs, toMs, spanMs: toMs - fromMs };
}

test('any moment can be zoomed into and sent on, with its log and activity', async ({
  page,
  stranger,
  tailrace,
  pipeline,
}) => {
  const store = new pg.Client(new PrivateStore(tailrace.dataDir).runningUrl()!);
  await store.connect();
  await generateHistory(store, 30).finally(() => store.end());
  const history = page.getByRole('region', { name: 'History' });
  const lag = page.getByRole('slider', { name: 'Lag over time' });
  const spanMs = () => rangeInUrl(page).spanMs;
  const across = async (share: number) => {
    await lag.scrollIntoViewIfNeeded();
    const { x, y, width, height } = (await lag.boundingBox())!;
    return { x: x + width * share, y: y + height / 2 };
  };

  await test.step('one crosshair reads every chart, a drag zooms them all, and Back undoes it', async () => {
    await open(page, `${pipeline.path}?range=24h`);
    const [start, end] = [await across(0.5), await across(0.55)];
    await page.mouse.move(start.x, start.y);
    const caption = await page
      .getByRole('figure', { name: 'Lag chart' })
      .getByText(/^At .*:/)
      .textContent();
    await expect(page.getByRole('figure', { name: 'WAL rate chart' })).toContainText(caption!);
    await page.mouse.down();
    await page.mouse.move(end.x, end.y);
    await page.mouse.up();
    await expect.poll(() => spanMs() / HOUR_MS).toBeCloseTo(1.2, 1);
    expect((Date.now() - rangeInUrl(page).fromMs) / HOUR_MS).toBeCloseTo(12, 0);
    const rows = page.getByRole('slider', { name: 'Rows applied over time' });
    await expect(rows).toHaveAttribute('aria-valuemax', String(rangeInUrl(page).toMs));
    await audit(page, 'zoomed');
    await page.goBack();
    await expect(page.getByRole('radio', { name: '24h' })).toBeChecked();
  });

  await test.step('a finger does the same', async () => {
    const session = await page.context().newCDPSession(page);
    for (const [type, share] of [['touchStart', 0.5], ['touchMove', 0.4], ['touchMove', 0.25], ['touchEnd']] as const) {
      await session.send('Input.dispatchTouchEvent', { type, touchPoints: share ? [await across(share)] : [] });
    }
    await expect.poll(() => spanMs() / HOUR_MS).toBeCloseTo(6, 0);
    await expect(lag).toHaveAttribute('aria-valuemax', String(rangeInUrl(page).toMs));
  });

  await test.step('the keyboard selects, zooms out, goes back to live and picks times', async () => {
    await press(button(page, 'Back to live'));
    await expect(button(page, 'Pick times')).toBeFocused();
    await expect.poll(async () => Date.now() - Number(await lag.getAttribute('aria-valuemax'))).toBeLessThan(HOUR_MS);
    await reach(lag);
    for (const key of ['PageDown', 'Shift+ArrowLeft', 'Shift+ArrowLeft', 'Enter']) await page.keyboard.press(key);
    await expect.poll(spanMs).toBe(10 * MINUTE_MS);
    await press(button(page, 'Zoom out'));
    await expect.poll(spanMs).toBe(30 * MINUTE_MS);

    const daysAgo = (days: number) => new Date(Date.now() - days * 24 * HOUR_MS).toISOString();
    await auditDialog(page, 'pick times', () => press(button(page, 'Pick times')));
    await press(button(page, 'Pick times'));
    await type(field(page, 'From'), daysAgo(10));
    await type(field(page, 'To'), daysAgo(11));
    await page.keyboard.press('Enter');
    await expect(page.getByRole('dialog')).toContainText('The end must be later than the start.');
    await type(field(page, 'To'), daysAgo(9.875));
    await page.keyboard.press('Enter');
    await expect(history).toContainText('Kept only as a point every 30 min');
  });

  // The generated past has an entry of activity every hour, and a hundred in the log every day.
  const search = new URL(page.url()).search;
  const activity = (of: Page) => of.getByRole('list', { name: 'Activity' }).getByRole('listitem');
  const entries = (of: Page) => of.getByRole('list', { name: 'Log entries' }).getByRole('listitem');

  await test.step('the link is painted with its data, and the past is not polled', async () => {
    const html = await (await page.request.get(page.url())).text();
    expect(html).toContain('Kept only as a point every');
    expect(html).not.toContain('No samples in this range');
    await reload(page);
    const polled: string[] = [];
    await page.waitForRequest(/summary/);
    page.on('request', (request) => polled.push(request.url()));
    await page.getByRole('tab', { name: 'Activity' }).click();
    await expect(activity(page)).toHaveCount(3);
    await expect(page.getByRole('group', { name: 'Time filter' })).toContainText('(3 h)');
    await page.waitForRequest(/summary/);
    polled.length = 0;
    for (let count = 0; count < 2; count++) await page.waitForRequest(/summary/);
    expect(polled.filter((url) => url.includes('/activity'))).toEqual([]);
  });

  await test.step('the logs, their download and a support link follow it', async () => {
    await page.getByRole('link', { name: 'View logs', exact: true }).click();
    await expect(page.getByRole('link', { name: 'View charts' })).toBeVisible();
    const count = await entries(page).count();
    expect([12, 13]).toContain(count);
    expect((await download(page, 'Download')).trim().split('\n')).toHaveLength(count);
    await audit(page, 'logs of a range');

    const { url } = await tailrace.api('POST', `pipelines/${pipeline.id}/shares`, {});
    await open(stranger, `${new URL(url).pathname}${search}&tab=logs`);
    await expect(entries(stranger)).toHaveCount(count);
    await button(stranger, 'Show all').click();
    await expect(entries(stranger)).toHaveCount(200);
  });

  await test.step('a damaged link shows the default view', async () => {
    await open(page, `${pipeline.path}?from=2025-03-14T04:00Z&to=2025-03-14T03:00Z`);
    await expect(page.getByRole('radio', { name: '15m' })).toBeChecked();
  });
});
