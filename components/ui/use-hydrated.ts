import { useSyncExternalStore } from 'react';

const subscribeToNothing = () => (): void => undefined;

/** False on the server and during hydration, when what only the browser knows must not be rendered. */
export function useHydrated(): boolean {
  return useSyncExternalStore(
    subscribeToNothing,
    () => true,
    () => false,
  );
}

/** A long list's first items for the server to render, and all of them once hydrated. The rest must lie below the fold. */
export function useFirstPaint<Item>(items: Item[], count: number): Item[] {
  return useHydrated() ? items : items.slice(0, count);
}
