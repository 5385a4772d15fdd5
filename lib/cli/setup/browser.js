import { existsSync, readFileSync } from 'node:fs';
import { run } from './checkout.js';
import { chromiumOnPath } from './chromium-on-path.js';

function isDebian() {
  return existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));
}

/** The browser tests use a Chromium from the PATH, or else Playwright's own. */
export async function installBrowser() {
  if (chromiumOnPath()) return;
  const { chromium } = await import('@playwright/test');
  if (existsSync(chromium.executablePath())) return;
  console.error('Installing a browser for the tests…');
  const asRoot = process.getuid() === 0;
  if (asRoot && isDebian()) {
    const options = { env: { DEBIAN_FRONTEND: 'noninteractive' }, quiet: true };
    await run('apt-get', ['update'], options);
    await run('apt-get', ['install', '--yes', '--no-install-recommends', 'chromium-headless-shell'], options);
    return;
  }
  await run('playwright', ['install', ...(asRoot ? ['--with-deps'] : []), 'chromium']).catch(() => {
    throw new Error('No browser could be downloaded. Install chromium, so that it is on the PATH, and try again.');
  });
}
