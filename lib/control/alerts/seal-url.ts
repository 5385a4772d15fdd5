import { setTimeout as sleep } from 'node:timers/promises';
import { encryptSecret } from '@/lib/host/secrets';
import type { Store } from '@/lib/store/store';
import { malformed } from '../control-error';
import { allowedAddresses, RefusedAddress, resolveHost } from './address-guard';

const LOOKUP_PATIENCE_MS = 2000;

/** A name that does not resolve yet is let through: the address is checked again at every call. */
export async function sealUrl(store: Store, url: string): Promise<string> {
  try {
    const patience = sleep(LOOKUP_PATIENCE_MS, undefined, { ref: false });
    await Promise.race([allowedAddresses(new URL(url), resolveHost), patience]);
  } catch (error) {
    if (error instanceof RefusedAddress) throw malformed('url', `url: ${error.message}`);
  }
  return encryptSecret(url, store.secretKey);
}
