import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { assertBuildNotInUse } from './build-locks.js';
import { root, run } from './checkout.js';

function listedPackages(file) {
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {};
}

/** Goes by npm's own record, written when an install finishes, so an install made by hand counts too. */
export function packagesAreCurrent(dir) {
  const installed = listedPackages(join(dir, 'node_modules/.package-lock.json'));
  return Object.entries(listedPackages(join(dir, 'package-lock.json'))).every(([path, wanted]) => {
    if (!installed[path]) return path === '' || Boolean(wanted.optional || wanted.devOptional);
    return installed[path].version === wanted.version && existsSync(join(dir, path));
  });
}

export async function installPackages() {
  if (packagesAreCurrent(root)) return;
  // Nothing can be running where the library that holds the locks is not installed yet.
  const hasLocks = ['.package-lock.json', 'fs-native-extensions'].every((name) =>
    existsSync(join(root, 'node_modules', name)),
  );
  if (hasLocks) await assertBuildNotInUse(root, 'programs');
  console.error('Installing packages…');
  await run('npm', ['ci', '--include=dev', '--include=optional', '--no-audit', '--no-fund'], { quiet: true });
}
