import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '@/lib/host/environment';
import { SetupError } from '@/lib/host/setup-error';
import { formatBytes } from '@/lib/model/format';
import { backUpStore } from '@/lib/store/backup';
import { findStoreUrl } from '../find-store';
import type { Lifetime } from '../lifetime';

export async function backup(file: string, environment: Environment, lifetime: Lifetime): Promise<void> {
  if (existsSync(file)) throw new SetupError(`${file} exists already. Name a new file.`);
  if (!existsSync(dirname(file))) throw new SetupError(`There is no folder ${dirname(file)}.`);
  await backUpStore(await findStoreUrl(environment, lifetime), file);
  const keyFile = join(environment.dataDir, 'secret-key');
  const keyPlace = !environment.secretKey && existsSync(keyFile) ? keyFile : 'TAILRACE_SECRET_KEY';
  console.log(`Wrote ${file} (${formatBytes(statSync(file).size)}).`);
  console.log(`It can be restored only with the key in ${keyPlace}. Keep a copy of that, apart from the backup.`);
}
