import type { ConnectionAddress } from '../sources/connection';

export const SAMPLE_ROLE = 'tailrace_sample';

/** The sample's servers change their ports, so they are known by their role. They listen on loopback alone. */
export function isSampleAddress({ host, user }: ConnectionAddress): boolean {
  return ['127.0.0.1', 'localhost'].includes(host.toLowerCase()) && user === SAMPLE_ROLE;
}
