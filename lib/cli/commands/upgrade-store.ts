import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '@/lib/host/environment';
import { findNewerBinaries } from '@/lib/host/postgres/binaries';
import { SetupError } from '@/lib/host/setup-error';
import { backUpStore } from '@/lib/store/backup/backup';
import { restoreStore } from '@/lib/store/backup/restore';
import { claimStoppedFolder } from '../folder-claim';
import { Lifetime } from '../lifetime';
import { MIGRATIONS_FOLDER } from '../paths';
import { PrivateStore } from '../private-store';

/** Both servers are stopped again when this returns. */
async function copyStore(from: PrivateStore, to: PrivateStore, file: string, lifetime: Lifetime): Promise<void> {
  const copying = new Lifetime();
  try {
    await backUpStore(await from.start(copying), file);
    const target = { databaseUrl: await to.start(copying), migrationsFolder: MIGRATIONS_FOLDER };
    await lifetime.unlessStopped(
      restoreStore({ ...target, file, mayBeOutdated: false, keepsAccess: true, forgetsDuckdbHomes: false }),
    );
  } finally {
    await copying.end();
    rmSync(file, { force: true });
  }
}

export async function upgradeStore({ dataDir, databaseUrl }: Environment, lifetime: Lifetime): Promise<void> {
  if (databaseUrl) {
    throw new SetupError('With TAILRACE_DATABASE_URL there is no private store. Upgrade that server as any other.');
  }
  const noStore = new SetupError(
    `There is no state store in ${dataDir}. Set TAILRACE_DATA_DIR as you do to start Tailrace.`,
  );
  if (!existsSync(dataDir)) throw noStore;
  await claimStoppedFolder(dataDir, lifetime);
  PrivateStore.promoteSuccessor(dataDir);
  const old = new PrivateStore(dataDir);
  const { major } = old.server;
  if (major === undefined) throw noStore;
  const binDir = findNewerBinaries(major, dataDir);
  if (!binDir) {
    console.log(`The state store is on Postgres ${major}, and no newer version is installed.`);
    return;
  }
  const keptAs = join(dataDir, `state-store-${major}`);
  if (existsSync(keptAs)) throw new SetupError(`${keptAs} is left from an earlier upgrade. Move or delete it first.`);

  const next = new PrivateStore(dataDir, { dir: PrivateStore.successorIn(dataDir), binDir });
  await next.server.destroy();
  try {
    await copyStore(old, next, join(dataDir, 'state-store.backup'), lifetime);
  } catch (error) {
    await next.server.destroy();
    throw error;
  }
  const { major: newMajor } = next.server;
  renameSync(PrivateStore.folderIn(dataDir), keptAs);
  PrivateStore.promoteSuccessor(dataDir);
  console.log(`The state store has moved from Postgres ${major} to ${String(newMajor)}.`);
  console.log(`The old one is kept in ${keptAs}. Delete that once Tailrace has run well.`);
}
