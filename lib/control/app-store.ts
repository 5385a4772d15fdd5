import { getConfig } from '@/lib/host/config';
import { connectStore, type Store } from '@/lib/store/store';

export type { Store };

// Next.js loads this module once for pages and once for routes, and again on each reload in development.
const STORE = Symbol.for('tailrace.store');
const holder = globalThis as { [STORE]?: Store };

/** The web side's store. */
export function appStore(): Store {
  return (holder[STORE] ??= connectStore(getConfig()));
}
