import { readFileSync } from 'node:fs';
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { keptSecret, prepareDataFolder } from '@/lib/host/data-folder';
import type { Environment } from '@/lib/host/environment';
import { isKeyOf } from '@/lib/host/secrets';
import { SetupError } from '@/lib/host/setup-error';
import { formatCountOf } from '@/lib/model/format';
import { nameKinds, FILE_TYPES } from '@/lib/model/pipelines/destinations-api';
import { selectTokens } from '@/lib/store/access/tokens';
import { readBackupHeader } from '@/lib/store/backup/backup-file';
import { restoreStore } from '@/lib/store/backup/restore';
import { selectDatabasesElsewhere } from '@/lib/store/pipelines/file-homes';
import { selectPipelines } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { selectShares } from '@/lib/store/support/shares';
import { configure } from '../configure';
import { findSecretKey } from '../find-store';
import { claimStoppedFolder } from '../folder-claim';
import type { Lifetime } from '../lifetime';
import { MIGRATIONS_FOLDER } from '../paths';
import { PrivateStore } from '../private-store';
import { printable } from '../query-output';
import { listSlots, nameUnknownSlots } from '../slot-list';

export interface RestoreOptions {
  keyFile?: string;
  resume: boolean;
  withoutDuckdbFiles: boolean;
}

const WHAT_NEXT = `Every pipeline is stopped, and its slots retain WAL. Start Tailrace, check each pipeline for edits
made since the backup, and start it. It goes on from where its destination is.`;

async function nameDisabledAccess(store: Store, pipelines: { id: string; name: string }[]): Promise<void> {
  const tokens = (await selectTokens(store)).filter(({ isFirst }) => !isFirst);
  const lines = tokens.length > 0 ? [`${formatCountOf(tokens.length, 'token')}, under Settings > Access`] : [];
  for (const { id, name } of pipelines) {
    const { length } = await selectShares(store.db, id);
    if (length > 0) lines.push(`${formatCountOf(length, 'support link')}, under Share on the page of "${name}"`);
  }
  if (lines.length === 0) return;
  console.log(`These may have been revoked since the backup, and so are disabled until an admin confirms them.
Sign in with the first token, as Tailrace tells you when it starts, and confirm or revoke:`);
  for (const line of lines) console.log(printable(`  - ${line}`));
}

/** The key that Tailrace will start with has to be the backup's, so one from a file never overrules it. */
function chooseKey(keyCheck: string, keyFile: string | undefined, environment: Environment): string {
  const present = findSecretKey(environment);
  const secretKey = present ?? (keyFile && readFileSync(keyFile, 'utf8').trim());
  if (secretKey === undefined) {
    throw new SetupError(
      'The backup needs its key. Set TAILRACE_SECRET_KEY, or give a copy of secret-key as --key-file.',
    );
  }
  if (isKeyOf(keyCheck, secretKey)) return secretKey;
  const place = environment.secretKey ? 'TAILRACE_SECRET_KEY' : present ? `${environment.dataDir}/secret-key` : keyFile;
  throw new SetupError(
    `Wrong encryption key: the backup was not made with the one in ${String(place)}. Nothing was restored.`,
  );
}

export async function restore(
  file: string,
  { keyFile, resume, withoutDuckdbFiles }: RestoreOptions,
  environment: Environment,
  lifetime: Lifetime,
): Promise<void> {
  const { dataDir, publicUrl } = environment;
  const { madeAt, keyCheck } = await readBackupHeader(file);
  const secretKey = chooseKey(keyCheck, keyFile, environment);
  prepareDataFolder(dataDir);
  await claimStoppedFolder(dataDir, lifetime);
  if (!environment.secretKey) keptSecret(dataDir, 'secret-key', secretKey);

  // A private store has one data folder for all of its runners.
  const forgetsDuckdbHomes = withoutDuckdbFiles || !environment.databaseUrl;
  const databaseUrl = environment.databaseUrl ?? (await new PrivateStore(dataDir).start(lifetime));
  await lifetime.unlessStopped(
    restoreStore({
      databaseUrl,
      migrationsFolder: MIGRATIONS_FOLDER,
      file,
      mayBeOutdated: !resume,
      forgetsDuckdbHomes,
    }),
  );
  const store = await configure({ databaseUrl, secretKey, dataDir, publicUrl }, lifetime);
  lifetime.defer(() => store.close());
  lifetime.defer(() => closeLiveReadings(store));
  const pipelines = await selectPipelines(store.db);
  console.log(`Restored the backup of ${madeAt}, with ${formatCountOf(pipelines.length, 'pipeline')}.`);
  console.log(resume ? 'Those that were running go on when Tailrace starts.' : WHAT_NEXT);
  await nameDisabledAccess(store, pipelines);
  const elsewhere = await selectDatabasesElsewhere(store);
  if (elsewhere.length > 0) {
    console.log(
      printable(
        `These ${nameKinds(FILE_TYPES)} databases are in other data folders, and run only there: ${elsewhere.join(', ')}.`,
      ),
    );
    console.log('If those folders are lost, restore into an empty database again, with --without-duckdb-files.');
  }
  nameUnknownSlots(await listSlots(store));
}
