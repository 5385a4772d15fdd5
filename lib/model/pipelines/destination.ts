import type { DEFINITIONS } from '@/lib/destinations/definitions';

/** Where a destination keeps what Tailrace knows about it. */
export const BOOKKEEPING_SCHEMA = '_tailrace';

/** A destination with its secrets. It never leaves the server. */
export type DestinationSettings = NonNullable<(typeof DEFINITIONS)[number]['withSecrets']>;
