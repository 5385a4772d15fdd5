import { cpSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { restoreLinks } from './restore-links.js';

const BUNDLED_MAJOR = 18;

/** Undefined on a platform with no build, or where optional packages were left out. */
function packageDir(): string | undefined {
  try {
    const name = `pg${BUNDLED_MAJOR}-${process.platform}-${process.arch}`;
    return join(dirname(createRequire(import.meta.url).resolve(name)), '..');
  } catch {
    return undefined;
  }
}

/**
 * Copies the binaries out of node_modules, which the user running Postgres may be unable to reach, and which a later
 * release may fill with a version that cannot open today's files.
 */
export function unpackBundledPostgres(unpackDir: string, fits: (major: number) => boolean): string | undefined {
  const from = packageDir();
  if (!from || !fits(BUNDLED_MAJOR)) return undefined;
  const staging = mkdtempSync(join(unpackDir, 'unpacking-'));
  cpSync(join(from, 'native'), join(staging, 'native'), { recursive: true, verbatimSymlinks: true });
  restoreLinks(staging);
  const unpacked = join(unpackDir, `postgres-${BUNDLED_MAJOR}`);
  rmSync(unpacked, { recursive: true, force: true });
  renameSync(join(staging, 'native'), unpacked);
  rmSync(staging, { recursive: true });
  return join(unpacked, 'bin');
}
