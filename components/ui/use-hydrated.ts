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
