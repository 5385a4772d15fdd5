import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '@/lib/host/environment';
import { KEY_FILE } from '@/lib/host/key-file';
import { isKeyOf } from '@/lib/host/secrets';
import { SetupError } from '@/lib/host/setup-error';
import { formatBytes } from '@/lib/model/format';
import { backUpStore } from '@/lib/store/backup/backup';
import { findStoreKey, findStoreUrl } from '../find-store';
import type { Lifetime } from '../lifetime';

function nameKey(keyCheck: string, key: string | undefined, environment: Environment): string {
  if (!key || !isKeyOf(keyCheck, key)) return 'the key that Tailrace is started with, which this command was not given';
  return `the key in ${environment.secretKey ? 'TAILRACE_SECRET_KEY' : join(environment.dataDir, KEY_FILE)}`;
}

export async function backup(file: string, environment: Environment, lifetime: Lifetime): Promise<void> {
  if (existsSync(file)) throw new SetupError(`${file} exists already. Name a new file.`);
  if (!existsSync(dirname(file))) throw new SetupError(`There is no folder ${dirname(file)}.`);
  const databaseUrl = await findStoreUrl(environment, lifetime);
  const keyCheck = await backUpStore(databaseUrl, file);
  const key = await findStoreKey(environment, databaseUrl);
  console.log(`Wrote ${file} (${formatBytes(statSync(file).size)}).`);
  console.log(
    `It can be restored only with ${nameKey(keyCheck, key, environment)}. Keep a copy of that, apart from the backup.`,
  );
}
