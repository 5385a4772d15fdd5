// Plain JavaScript, because `npm run test:versions` runs it without a build.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

/**
 * Makes the Postgres of an npm package runnable by any user. npm cannot carry symbolic links, and may not have run the
 * package's own script that makes them.
 *
 * @param {string} packageDir The folder that holds `native`.
 */
export function restoreLinks(packageDir) {
  for (const { source, target } of JSON.parse(readFileSync(join(packageDir, 'native/pg-symlinks.json'), 'utf8'))) {
    rmSync(join(packageDir, target), { force: true });
    symlinkSync(relative(dirname(target), source), join(packageDir, target));
  }
  execFileSync('chmod', ['-R', 'a+rX', packageDir]);
}
