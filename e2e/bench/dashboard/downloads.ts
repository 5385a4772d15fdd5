import { createRequire } from 'node:module';
import { chromiumOnPath } from '@/lib/cli/setup/chromium-on-path.js';
import type { Servers } from '../measure';
import { TENTH, withFleet } from './fleet';

const PAGES = [
  '/database/replication',
  '/database/replication/ID',
  '/database/replication/new',
  '/database/sources',
  '/database/ingests',
  '/database/incidents',
  '/logs/replication',
  '/settings/alerts',
];
/** Text that only their code holds. */
const HEAVY_PARTS = { charts: 'recharts-wrapper', diagram: 'Fed by ' };

/** What a browser with an empty cache fetches for each page, prefetches included. */
export function downloads(servers: Servers): Promise<string> {
  // Playwright finds its files by their paths, and so cannot be bundled.
  const { chromium } = createRequire(import.meta.url)('@playwright/test');
  const executablePath = chromiumOnPath();
  return withFleet(servers, TENTH, async (fleet) => {
    const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
    const lines = ['Scripts downloaded, compressed:'];
    for (const path of PAGES) {
      const [page, scripts] = [await browser.newPage(), []];
      page.on('requestfinished', (request) => request.url().includes('.js') && scripts.push(request));
      await page.goto(`${fleet.signInUrl}&next=${path.replace('ID', fleet.pipelineId)}`, { waitUntil: 'networkidle' });
      const sizes = await Promise.all(scripts.map((request) => request.sizes()));
      const kb = sizes.reduce((sum, { responseBodySize }) => sum + responseBodySize / 1000, 0);
      const code = (await Promise.all(scripts.map(async (request) => (await request.response()).text()))).join();
      const parts = Object.keys(HEAVY_PARTS).filter((part) => code.includes(HEAVY_PARTS[part]));
      lines.push(`  ${path}: ${kb.toFixed(0)} kB${parts.map((part) => `, with the ${part}`).join('')}`);
      await page.close();
    }
    await browser.close();
    return lines.join('\n');
  });
}
