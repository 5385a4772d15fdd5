import { provideConfig, type Config } from '@/lib/host/config';
import type { Environment } from '@/lib/host/environment';
import { SetupError } from '@/lib/host/setup-error';
import { openStore, type Store } from '@/lib/store/store';
import type { Lifetime } from './lifetime';
import { MIGRATIONS_FOLDER } from './paths';

/** For `web` and `runner`, which have to agree on the store and the key, so that neither can be generated. */
export function sharedConfig(command: string, { databaseUrl, secretKey, dataDir, publicUrl }: Environment): Config {
  if (databaseUrl && secretKey) return { databaseUrl, secretKey, dataDir, publicUrl };
  const missing = [databaseUrl ? [] : 'TAILRACE_DATABASE_URL', secretKey ? [] : 'TAILRACE_SECRET_KEY'].flat();
  throw new SetupError(
    `\`tailrace ${command}\` needs ${missing.join(' and ')}. To run everything on one host, use \`tailrace start\`.`,
  );
}

/** Makes the configuration known to this process, and brings the store up to date. */
export async function configure(config: Config, lifetime: Lifetime): Promise<Store> {
  provideConfig(config);
  return lifetime.unlessStopped(openStore({ ...config, migrationsFolder: MIGRATIONS_FOLDER }));
}
