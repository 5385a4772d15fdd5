import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { BlockList, isIP } from 'node:net';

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
    super('The URL leads to a link-local or cloud metadata address, to which Tailrace sends nothing.');
  }
}

export function isRefusedAddress(address: string): boolean {
  return REFUSED.check(address.replace(/%.*/, ''), address.includes(':') ? 'ipv6' : 'ipv4');
}

export const resolveHost: Resolver = (hostname) => lookup(hostname, { all: true });

/** Connect to these and look nothing up again, or the name could give another answer the second time. */
export async function allowedAddresses({ hostname }: URL, resolve: Resolver): Promise<LookupAddress[]> {
  const host = hostname.replace(/^\[|\]$/g, '');
  const family = isIP(host);
  const addresses = family === 0 ? await resolve(host) : [{ address: host, family }];
  if (addresses.some(({ address }) => isRefusedAddress(address))) throw new RefusedAddress();
  return addresses;
}
