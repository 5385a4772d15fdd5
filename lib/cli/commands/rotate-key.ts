import { join } from 'node:path';
import type { Environment } from '@/lib/host/environment';
import { adoptNextKey, KEY_FILE, writeNextKey } from '@/lib/host/key-file';
import { generateSecret } from '@/lib/host/secrets';
import { SetupError } from '@/lib/host/setup-error';
import { formatCountOf } from '@/lib/model/format';
import { isKeyOfStore } from '@/lib/store/keys/key-check';
import { rotateStoreKey } from '@/lib/store/keys/rotate-key';
import { findPreparedStore, findStoreUrl } from '../find-store';
import type { Lifetime } from '../lifetime';

const SWAP_VARIABLES =
  'Set TAILRACE_SECRET_KEY to the new key on every host, unset TAILRACE_NEW_SECRET_KEY, and start Tailrace.';

export async function rotateKey(environment: Environment, lifetime: Lifetime): Promise<void> {
  const { dataDir, secretKey, newSecretKey } = environment;
  const isInFolder = secretKey === undefined;
  // A key that this command made up could only be printed, and would be lost with the output.
  if (!isInFolder && !newSecretKey) {
    throw new SetupError(
      'The key comes from TAILRACE_SECRET_KEY, so give the new one as TAILRACE_NEW_SECRET_KEY. Make one with: openssl rand -hex 32',
    );
  }
  if (!isInFolder && newSecretKey === secretKey)
    throw new SetupError('TAILRACE_NEW_SECRET_KEY is the same as TAILRACE_SECRET_KEY. Give the old key and a new one.');

  const databaseUrl = await findStoreUrl(environment, lifetime);
  const newKey = newSecretKey ?? generateSecret();
  if (!isInFolder && (await isKeyOfStore(databaseUrl, newKey))) {
    console.log(`The state store has the new key already.\n${SWAP_VARIABLES}`);
    return;
  }
  const { secretKey: oldKey } = await findPreparedStore({ ...environment, databaseUrl }, lifetime);
  if (oldKey === newKey) {
    console.log('The state store has the new key already.');
    return;
  }

  let oldKeyPlace = 'Keep it';
  const count = await rotateStoreKey({
    databaseUrl,
    oldKey,
    newKey,
    beforeCommit() {
      if (isInFolder) writeNextKey(dataDir, newKey);
    },
    afterCommit() {
      if (isInFolder) oldKeyPlace = `It is in ${adoptNextKey(dataDir)}. Keep that`;
    },
  });
  console.log(`Moved ${formatCountOf(count, 'secret')} to the new key.`);
  console.log(isInFolder ? `The new key is in ${join(dataDir, KEY_FILE)}. Keep a copy of it.` : SWAP_VARIABLES);
  console.log(
    `Earlier backups still need the old key. ${oldKeyPlace} for as long as you keep them, and make a new backup.`,
  );
}
