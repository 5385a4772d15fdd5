import { defineConfig } from '@playwright/test';
import { chromiumOnPath } from './lib/cli/setup/chromium-on-path.js';

const LONGEST = ['sample.spec.ts', 'lost-slot.spec.ts', 'why-behind.spec.ts'];

export default defineConfig({
  testDir: 'e2e',
  // Each worker runs a Tailrace and Postgres servers of its own. A journey keeps about half a core busy.
  workers: 4,
  // Projects start in this order, and a long journey that started last would leave the other workers idle.
  projects: [
    { name: 'longest', testMatch: LONGEST },
    { name: 'others', testIgnore: LONGEST },
  ],
  forbidOnly: Boolean(process.env.CI),
  // Upper limits for a busy machine; nothing waits for them to pass.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  reporter: 'list',
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 60_000,
    // Neither the server's zone nor UTC, so that a time rendered differently on the two sides shows up as an error.
    timezoneId: 'Asia/Kathmandu',
    contextOptions: { reducedMotion: 'reduce' },
    screenshot: 'only-on-failure',
    launchOptions: {
      executablePath: chromiumOnPath(),
      args: [
        '--disable-gpu',
        '--disable-quic',
        '--no-first-run',
        '--disable-background-networking',
        '--disable-component-update',
        '--disable-sync',
      ],
    },
  },
});
