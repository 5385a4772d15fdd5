#!/usr/bin/env node
// The `tailrace` command. This file and setup/ are plain JavaScript because they run before anything is installed.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { buildDashboard, buildPrograms } from './setup/build.js';
import { BuildInUseError, markBuildInUse } from './setup/build-locks.js';
import { isCheckout, prepareEnvironment, root, runSetup } from './setup/checkout.js';
import { installPackages } from './setup/install.js';

await runSetup(async () => {
  prepareEnvironment('production');
  if (!isCheckout) {
    if (existsSync(join(root, 'dist/cli.js'))) return;
    throw new Error(
      'Tailrace was installed from git without its `prepare` script, which builds it. Allow that, or install a tarball from `npm pack`.',
    );
  }
  const command = process.argv[2];
  const isLasting = ['start', 'web', 'runner'].includes(command);
  await installPackages()
    .then(buildPrograms)
    .catch((error) => {
      // A query is best made with the very build that is running.
      if (isLasting || !(error instanceof BuildInUseError)) throw error;
    });
  if (isLasting) await markBuildInUse(root, 'programs');
  if (command !== 'start' && command !== 'web') return;
  await buildDashboard();
  await markBuildInUse(root, 'dashboard');
});
await import('../../dist/cli.js');
