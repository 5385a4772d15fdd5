import AxeBuilder from '@axe-core/playwright';
import { expect, test, type Page } from '@playwright/test';
import { isThorough } from '@/lib/testing/thorough';
import { escapeDialog } from './screen';

const PHONE = { width: 390, height: 844 };
/** The width to which WCAG asks a page to reflow. */
const NARROWEST = { width: 320, height: 640 };
/** Between two looks at one width only colours change. These rules take as long as all the others together. */
const COLOUR_RULES = ['color-contrast', 'link-in-text-block'];
const OVERLAYS = '[role=dialog], [role=menu]';

type Rules = 'all' | 'colours' | 'others';

async function seriousFindings(page: Page, rules: Rules) {
  // Axe would be sent to the page twice for each run, which takes longer than the run.
  const axeSource = (await page.evaluate(() => 'axe' in window)) ? ';' : undefined;
  const axe = new AxeBuilder({ page, axeSource }).setLegacyMode().options({ resultTypes: ['violations'] });
  if (rules === 'colours') axe.withRules(COLOUR_RULES);
  if (rules === 'others') axe.disableRules(COLOUR_RULES);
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
 * An ordinary run checks colours in one look, and the other rules at both widths. Views differ in which theme that look
 * has, so that the parts which they share are seen in both. A thorough run checks the colours of all four looks.
 */
function looksAt(view: string, desktop: typeof PHONE): ['light' | 'dark', typeof PHONE, Rules][] {
  const [one, other] = view.length % 2 ? (['dark', 'light'] as const) : (['light', 'dark'] as const);
  if (!isThorough)
    return [
      [one, PHONE, 'others'],
      [one, desktop, 'all'],
    ];
  return [
    [other, PHONE, 'all'],
    [one, PHONE, 'colours'],
    [one, desktop, 'all'],
    [other, desktop, 'colours'],
  ];
}

async function switchTheme(page: Page, colorScheme: 'light' | 'dark') {
  await page.emulateMedia({ colorScheme });
  await page.waitForFunction((theme) => document.documentElement.classList.contains(theme), colorScheme);
}

/** The page, or the dialog over it, on a desktop and on a phone. It must not scroll sideways. */
export async function audit(page: Page, view: string) {
  const desktop = page.viewportSize()!;
  await test.step(`audit ${view}`, async () => {
    await expectToFit(page, NARROWEST, `${view}, ${NARROWEST.width} px`);
    for (const [colorScheme, viewport, rules] of looksAt(view, desktop)) {
      await switchTheme(page, colorScheme);
      const look = `${view}, ${colorScheme}, ${viewport.width} px`;
      await expectToFit(page, viewport, look);
      // Axe reads the page in many steps, between which a poll may change it. A real fault is still there the next time.
      if ((await seriousFindings(page, rules)).length > 0)
        expect.soft(await seriousFindings(page, rules), look).toEqual([]);
    }
    await switchTheme(page, 'light');
  });
}

/** Opens a dialog, audits it, and leaves it by Escape. */
export async function auditDialog(page: Page, view: string, open: () => Promise<void>) {
  await open();
  await expect(page.getByRole('dialog')).toBeVisible();
  await audit(page, view);
  await escapeDialog(page);
}
