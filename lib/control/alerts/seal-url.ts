import { findRefusal } from '@/lib/host/outbound/address-guard';
import { encryptSecret } from '@/lib/host/secrets';
import type { Store } from '@/lib/store/store';
import { malformed } from '../control-error';

export async function refuseGuardedHost(field: string, hostname: string): Promise<void> {
  const refusal = await findRefusal(hostname);
  if (refusal) throw malformed(field, `${field}: ${refusal}`);
}

export async function sealUrl(store: Store, url: string): Promise<string> {
  await refuseGuardedHost('url', new URL(url).hostname);
  return encryptSecret(url, store.secretKey);
}
