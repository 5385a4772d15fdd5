import AxeBuilder from '@axe-core/playwright';
import { expect, type Page } from '@playwright/test';

/** Light on a desktop, and dark on a phone, where the page must not scroll sideways. */
export async function audit(page: Page, view: string) {
  const desktop = page.viewportSize()!;
  for (const [colorScheme, viewport] of [
    ['dark', { width: 390, height: 844 }],
    ['light', desktop],
  ] as const) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await expect(page.locator('html')).toHaveClass(new RegExp(`\\b${colorScheme}\\b`));
    await expect
      .poll(() => page.evaluate(() => document.documentElement.scrollWidth), view)
      .toBeLessThanOrEqual(viewport.width);
    const { violations } = await new AxeBuilder({ page })
      .setLegacyMode()
      .options({ resultTypes: ['violations'] })
      .analyze();
    const serious = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    expect.soft(serious, `${view}, ${colorScheme}`).toEqual([]);
  }
}
