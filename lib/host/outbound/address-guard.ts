import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { BlockList, isIP, type LookupFunction } from 'node:net';

export type Resolver = (hostname: string) => Promise<LookupAddress[]>;

// Cloud hosts hand out their credentials at these addresses. An IPv4 rule also covers its IPv6-mapped form.
const REFUSED = new BlockList();
REFUSED.addSubnet('169.254.0.0', 16);
REFUSED.addSubnet('fe80::', 10, 'ipv6');
REFUSED.addSubnet('64:ff9b::169.254.0.0', 112, 'ipv6');
REFUSED.addAddress('fd00:ec2::254', 'ipv6');
REFUSED.addAddress('100.100.100.200');

export class RefusedAddress extends Error {
  constructor() {
    super('This leads to a link-local or cloud metadata address, to which Tailrace sends nothing.');
  }
}

export function isRefusedAddress(address: string): boolean {
  return REFUSED.check(address.replace(/%.*/, ''), address.includes(':') ? 'ipv6' : 'ipv4');
}

export const resolveHost: Resolver = (hostname) => lookup(hostname, { all: true });

/**
 * Connect to these, by way of `connectingTo`, and look nothing up again, or the name could give another answer the
 * second time. A look-up cannot be aborted, so `signal` only leaves it behind.
 */
export async function allowedAddresses(
  hostname: string,
  signal: AbortSignal,
  resolve: Resolver = resolveHost,
): Promise<LookupAddress[]> {
  const host = hostname.replace(/^\[|\]$/g, '');
  const family = isIP(host);
  const addresses =
    family === 0
      ? await Promise.race([resolve(host), once(signal, 'abort').then(() => [])])
      : [{ address: host, family }];
  signal.throwIfAborted();
  if (addresses.some(({ address }) => isRefusedAddress(address))) throw new RefusedAddress();
  return addresses;
}

/** The options that make a socket try just these addresses. */
export function connectingTo(addresses: LookupAddress[]): { autoSelectFamily: true; lookup: LookupFunction } {
  return { autoSelectFamily: true, lookup: (_hostname, _options, found) => process.nextTick(found, null, addresses) };
}

const LOOKUP_PATIENCE_MS = 2000;

/** For a host that is being saved. One that does not resolve yet is let through, as every connection checks it again. */
export async function findRefusal(hostname: string): Promise<string | undefined> {
  try {
    await allowedAddresses(hostname, AbortSignal.timeout(LOOKUP_PATIENCE_MS));
  } catch (error) {
    if (error instanceof RefusedAddress) return error.message;
  }
  return undefined;
}
