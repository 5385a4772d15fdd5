#!/usr/bin/env node
// The `tailrace` command. This file and setup/ are plain JavaScript because they run before anything is installed.
import { buildDashboard, buildPrograms } from './setup/build.js';
import { isCheckout, prepareEnvironment, runSetup } from './setup/checkout.js';
import { installPackages } from './setup/install.js';

await runSetup(async () => {
  prepareEnvironment('production');
  if (!isCheckout) return;
  await installPackages();
  await buildPrograms();
  if (['start', 'web'].includes(process.argv[2])) await buildDashboard();
});
await import('../../dist/cli.js');
