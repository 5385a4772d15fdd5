import type pg from 'pg';
import { isKeyOf } from '@/lib/host/secrets';
import { connectToStore } from '../client-config';
import { readIfPresent } from '../read-if-present';
import { WrongKeyError } from '../store-error';

/** Shared by every connection that may read or write a secret. A rotation needs it alone. */
export const KEY_LOCK = `hashtextextended('tailrace key', 0)`;

export function readKeyCheck(client: pg.ClientBase): Promise<string | undefined> {
  return readIfPresent(client, 'tailrace.installation', 'key_check');
}

export async function refuseWrongKey(client: pg.ClientBase, secretKey: string): Promise<void> {
  const keyCheck = await readKeyCheck(client);
  if (keyCheck !== undefined && !isKeyOf(keyCheck, secretKey)) {
    throw new WrongKeyError(
      'Wrong encryption key: set TAILRACE_SECRET_KEY to the one that this state store was made with, or was last rotated to. Nothing was changed.',
    );
  }
}

/**
 * Keeps the key from being rotated for as long as the connection lasts. A process that was cut off from the store may
 * have missed a rotation, and would seal new secrets with a key that nobody has any more, so the key is checked too.
 */
export async function holdKey(client: pg.ClientBase, secretKey: string): Promise<void> {
  await client.query(`select pg_advisory_lock_shared(${KEY_LOCK})`);
  await refuseWrongKey(client, secretKey);
}

export async function isKeyOfStore(databaseUrl: string, secretKey: string): Promise<boolean> {
  const client = await connectToStore(databaseUrl);
  try {
    return isKeyOf((await readKeyCheck(client)) ?? '', secretKey);
  } finally {
    await client.end();
  }
}
