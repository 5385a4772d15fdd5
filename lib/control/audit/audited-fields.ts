import { decryptSecret } from '@/lib/host/secrets';
import { secret } from '@/lib/model/audit/field-changes';
import type { PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { SealedConnection, SealedDestination } from '@/lib/store/sources/sealed-connection';
import type { SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';

/** Whatever is stored encrypted counts as secret, so a new destination's secrets are hidden without being listed. */
function secretFields(store: Store, sealed: string): object {
  const fields = (sealed ? JSON.parse(decryptSecret(sealed, store.secretKey)) : {}) as object;
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, secret(value)]));
}

/** A source as the audit log compares it, with the API's names for its fields. */
export function sourceFields(
  store: Store,
  source: SealedConnection & Partial<Pick<SourceRow, 'name' | 'sampleIntervalSeconds'>>,
): object {
  const { name, address, sampleIntervalSeconds } = source;
  return { name, ...address, ...secretFields(store, source.secret), sampleIntervalSeconds };
}

export function pipelineFields(
  store: Store,
  pipeline: SealedDestination & Pick<PipelineRecord, 'name' | 'sourceId' | 'purpose' | 'publication' | 'settings'>,
): object {
  const { name, sourceId, purpose, publication, destination, destinationSecret, settings } = pipeline;
  const secrets = secretFields(store, destinationSecret);
  return { name, sourceId, purpose, publication, destination: { ...destination, ...secrets }, settings };
}
