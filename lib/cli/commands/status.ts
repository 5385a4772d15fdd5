import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { closeLiveReadings } from '@/lib/control/live-readings';
import { gatherReadings } from '@/lib/control/metrics/gather-readings';
import { keptSecret } from '@/lib/host/data-folder';
import type { Environment } from '@/lib/host/environment';
import { SetupError } from '@/lib/host/setup-error';
import { requirePreparedStore } from '@/lib/store/migrate';
import { connectStore } from '@/lib/store/store';
import { findStoreUrl } from '../find-store';
import type { Lifetime } from '../lifetime';
import { MIGRATIONS_FOLDER } from '../paths';
import { formatStatus, summarizeStatus } from '../status-output';

/** Sources are read with their stored passwords. A new key would be a wrong one, so none is generated. */
function findSecretKey({ secretKey, dataDir }: Environment): string {
  if (secretKey) return secretKey;
  if (existsSync(join(dataDir, 'secret-key'))) return keptSecret(dataDir, 'secret-key');
  throw new SetupError('`tailrace status` needs TAILRACE_SECRET_KEY. Set it as you do to start Tailrace.');
}

export async function status({ json }: { json: boolean }, environment: Environment, lifetime: Lifetime): Promise<void> {
  const databaseUrl = await findStoreUrl(environment, lifetime);
  const options = { databaseUrl, secretKey: findSecretKey(environment), dataDir: environment.dataDir };
  await lifetime.unlessStopped(requirePreparedStore({ ...options, migrationsFolder: MIGRATIONS_FOLDER }));
  const store = connectStore(options);
  lifetime.defer(() => store.close());
  lifetime.defer(() => closeLiveReadings(store));
  const report = summarizeStatus(await lifetime.unlessStopped(gatherReadings(store)));
  console.log(json ? JSON.stringify(report, null, 2) : formatStatus(report));
  if (report.status === 'critical') process.exitCode = 1;
}
