import { expect, type Page } from '@playwright/test';
import { button, notices, pipelineStatus, reload } from './screen';

/** A check must have seen a trouble before it is cured, which its notice shows by linking to the incident. */
export async function untilRecorded(page: Page, title: string) {
  const heading = notices(page).getByRole('paragraph').filter({ hasText: title });
  await expect(heading.getByRole('link', { name: 'Open incident' })).toBeVisible();
}

/**
 * From a pipeline's page, finds the latest incident of that title after its cure, and comes back. Its timeline and its
 * Markdown must both tell the `story`, in that order. Returns the Markdown.
 */
export async function findIncident(page: Page, title: string, story: RegExp[]): Promise<string> {
  await page.getByRole('tab', { name: 'Incidents' }).click();
  // A list that was seen before shows what it had then until it has been fetched again, and may lack the latest.
  await expect(page).toHaveURL(/tab=incidents/);
  await reload(page);
  await page.getByRole('table', { name: 'Incidents' }).getByRole('link', { name: title }).first().click();
  await expect(page.getByRole('status', { name: 'Incident state' })).toHaveText(/Clearing|Recovered/);
  const whole = new RegExp(story.map(({ source }) => source).join('.*'), 's');
  await expect(page.getByRole('list', { name: 'Timeline' })).toContainText(whole);

  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await button(page, 'Copy as Markdown').click();
  const readClipboard = () => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(readClipboard).toContain(`(<${page.url()}>)`);
  const markdown = await readClipboard();
  expect(markdown).toMatch(whole);

  await page.goBack();
  await page.getByRole('tab', { name: 'Overview' }).click();
  await expect(pipelineStatus(page)).toBeVisible();
  return markdown;
}
