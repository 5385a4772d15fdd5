import { expect, type Locator, type Page } from '@playwright/test';
import { button } from './screen';

// These do only what someone with no pointer can: they never click, and never set the focus.

const MOST_KEYS = 120;

/** Runs in the page. Null once the target has the focus. */
async function keyTowards(target: Element) {
  // A group of controls moves its focus in a task of its own.
  await new Promise((resolve) => setTimeout(resolve));
  const focused = document.activeElement!;
  if (focused === target) return null;
  const isBehind = Boolean(focused.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_PRECEDING);
  const group = target.closest('[role=menu], [role=listbox], [role=radiogroup], [role=tablist]');
  if (!group || group === target || !group.contains(focused)) return isBehind ? 'Shift+Tab' : 'Tab';
  if (group.role === 'tablist') return isBehind ? 'ArrowLeft' : 'ArrowRight';
  return isBehind ? 'ArrowUp' : 'ArrowDown';
}

/** Runs in the page. A row of a menu or list is filled, and anything else gets a ring. */
function showsFocus(target: Element) {
  return target.hasAttribute('data-highlighted') || getComputedStyle(target).outlineStyle !== 'none';
}

/** Moves the focus to a control, and checks that it can be seen there. */
export async function reach(target: Locator) {
  await expect(target).toBeVisible();
  const element = (await target.elementHandle())!;
  for (let count = 0; count < MOST_KEYS; count++) {
    const key = await element.evaluate(keyTowards);
    if (key === null) return expect(await element.evaluate(showsFocus), `${target} shows its focus`).toBe(true);
    await target.page().keyboard.press(key);
  }
  throw new Error(`The keyboard cannot reach ${target}`);
}

export async function press(target: Locator, key: 'Enter' | 'Space' = 'Enter') {
  await expect(target).toBeEnabled();
  await reach(target);
  await target.page().keyboard.press(key);
}

export async function type(target: Locator, text: string) {
  await reach(target);
  await target.page().keyboard.press('ControlOrMeta+a');
  await target.page().keyboard.insertText(text);
}

export async function selectByKeys(page: Page, label: string, option: string) {
  await press(page.getByRole('combobox', { name: label, exact: true }));
  await expect(page.locator('[role=option]:focus')).toBeVisible();
  await press(page.getByRole('option', { name: option, exact: true }));
}

export async function menuByKeys(page: Page, menu: string, item: string) {
  await press(button(page, menu));
  await expect(page.locator('[role=menuitem]:focus')).toBeVisible();
  await press(page.getByRole('menuitem', { name: item, exact: true }));
}
