import AxeBuilder from '@axe-core/playwright';
import { expect, test, type Page } from '@playwright/test';
import { isThorough } from '@/lib/testing/thorough';

const PHONE = { width: 390, height: 844 };
/** The width to which WCAG asks a page to reflow. */
const NARROWEST = { width: 320, height: 640 };
/** Between two looks at one width only colours change. */
const COLOUR_RULES = ['color-contrast', 'link-in-text-block'];
const OVERLAYS = '[role=dialog], [role=menu]';

async function seriousFindings(page: Page, onlyColours: boolean) {
  // Axe would be sent to the page twice for each run, which takes longer than the run.
  const axeSource = (await page.evaluate(() => 'axe' in window)) ? ';' : undefined;
  const axe = new AxeBuilder({ page, axeSource }).setLegacyMode().options({ resultTypes: ['violations'] });
  if (onlyColours) axe.withRules(COLOUR_RULES);
  if (await page.locator(OVERLAYS).count()) axe.include(OVERLAYS);
  return (await axe.analyze()).violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

async function expectToFit(page: Page, viewport: typeof PHONE, look: string) {
  await page.setViewportSize(viewport);
  await expect
    .poll(() => page.evaluate(() => document.documentElement.scrollWidth), look)
    .toBeLessThanOrEqual(viewport.width);
}

/**
 * Every rule is checked at both widths, one in light and one in dark. The other two looks differ from those in colour
 * alone and take as long again, so they are left to a thorough run. Views differ in which width is the dark one, so that
 * the parts which they share are seen in all four.
 */
function looksAt(view: string, desktop: typeof PHONE) {
  const [one, other] = view.length % 2 ? (['light', 'dark'] as const) : (['dark', 'light'] as const);
  const looks = [
    [one, PHONE, false],
    [other, PHONE, true],
    [other, desktop, false],
    [one, desktop, true],
  ] as const;
  return looks.filter(([, , onlyColours]) => isThorough || !onlyColours);
}

async function switchTheme(page: Page, colorScheme: 'light' | 'dark') {
  await page.emulateMedia({ colorScheme });
  await page.waitForFunction((theme) => document.documentElement.classList.contains(theme), colorScheme);
}

/** The page, or the dialog over it, in light and dark, on a desktop and on a phone. It must not scroll sideways. */
export async function audit(page: Page, view: string) {
  const desktop = page.viewportSize()!;
  await test.step(`audit ${view}`, async () => {
    await expectToFit(page, NARROWEST, `${view}, ${NARROWEST.width} px`);
    for (const [colorScheme, viewport, onlyColours] of looksAt(view, desktop)) {
      await switchTheme(page, colorScheme);
      const look = `${view}, ${colorScheme}, ${viewport.width} px`;
      await expectToFit(page, viewport, look);
      expect.soft(await seriousFindings(page, onlyColours), look).toEqual([]);
    }
    await switchTheme(page, 'light');
  });
}

/** Opens a dialog, audits it, and leaves it by Escape. */
export async function auditDialog(page: Page, view: string, open: () => Promise<void>) {
  await open();
  await expect(page.getByRole('dialog')).toBeVisible();
  await audit(page, view);
  await page.keyboard.press('Escape');
  await expect(page.getByRole('dialog')).toBeHidden();
}
