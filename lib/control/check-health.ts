import { pingStore } from '@/lib/store/identity';
import type { Store } from '@/lib/store/store';

export function checkHealth(store: Store): Promise<boolean> {
  return pingStore(store.db).then(
    () => true,
    () => false,
  );
}
