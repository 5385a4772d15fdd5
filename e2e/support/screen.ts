import { readFile } from 'node:fs/promises';
import { expect, type Locator, type Page } from '@playwright/test';
import { press } from './keyboard';

/** Waits until the page reacts to input: the theme switch shows its choice only once React has taken over. */
export async function hydrated(page: Page) {
  await expect(page.locator('[aria-label="System theme"][aria-checked=true]')).toBeAttached();
}

export async function open(page: Page, path: string) {
  await page.goto(path);
  await hydrated(page);
}

/** The server's HTML has the data and the buttons, so a check of the text does not show that a click would be heard. */
export async function reload(page: Page) {
  await page.reload();
  await hydrated(page);
}

/** Leaves the dialog by Escape, which does nothing while its request is under way, and goes to a tooltip first. */
export async function escapeDialog(page: Page) {
  await expect
    .poll(async () => {
      await page.keyboard.press('Escape');
      return page.getByRole('dialog').count();
    }, 'open dialogs')
    .toBe(0);
}

export function button(scope: Page | Locator, name: string) {
  return scope.getByRole('button', { name, exact: true });
}

export function field(scope: Page | Locator, label: string) {
  return scope.getByLabel(label, { exact: true });
}

export async function choose(page: Page, label: string, option: string) {
  await page.getByRole('combobox', { name: label, exact: true }).click();
  await page.getByRole('option', { name: option, exact: true }).click();
}

export async function pickFromMenu(page: Page, menu: string, item: string) {
  await button(page, menu).click();
  await page.getByRole('menuitem', { name: item, exact: true }).click();
}

export async function download(page: Page, link: string) {
  const started = page.waitForEvent('download');
  await page.getByRole('link', { name: link, exact: true }).click();
  return readFile(await (await started).path(), 'utf8');
}

export function pipelineStatus(page: Page) {
  return page.getByRole('status', { name: 'Pipeline status' });
}

export async function stopPipeline(page: Page) {
  await press(button(page, 'Stop pipeline'));
  await press(button(page.getByRole('dialog'), 'Stop pipeline'));
  await expect(pipelineStatus(page)).toHaveText('Stopped');
}

export function notices(page: Page) {
  return page.getByRole('region', { name: 'Needs attention' });
}

export function metric(page: Page, label: string) {
  return page
    .getByRole('region', { name: 'Replication slot' })
    .getByRole('group', { name: label, exact: true })
    .getByRole('paragraph')
    .nth(1);
}

/** A table's row, with its error or progress. */
export function table(page: Page, name: string) {
  return page.getByRole('rowgroup', { name: `public.${name}`, exact: true });
}

export function tableState(page: Page, name: string) {
  return table(page, name).getByRole('cell').nth(1);
}
