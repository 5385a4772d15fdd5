import { chmodSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { LocalServer } from '@/lib/host/postgres/local-server';

/** A new folder that the user running Postgres can enter. Under vitest it is removed when the run ends. */
export function scratchDir(): string {
  const dir = mkdtempSync(join(process.env.TEST_SCRATCH_DIR ?? tmpdir(), 'tailrace-'));
  chmodSync(dir, 0o711);
  return dir;
}

/** Removes a folder, first ending any Postgres server that still runs in it. */
export async function removeScratchDir(root: string): Promise<void> {
  const files = readdirSync(root, { recursive: true, encoding: 'utf8' });
  for (const file of files.filter((path) => basename(path) === 'postmaster.pid')) {
    const dir = join(root, dirname(dirname(file)));
    await new LocalServer({ dir, superuser: '', password: '', settings: {} }).stop('immediate');
  }
  rmSync(root, { recursive: true, force: true });
}
