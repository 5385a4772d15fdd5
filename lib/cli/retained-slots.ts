import { setTimeout as sleep } from 'node:timers/promises';
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { connectStore, type StoreOptions } from '@/lib/store/store';
import { formatSlots, listSlots } from './slot-list';

/** Enough to give up on a silent source. A silent store must not hold up the shutdown either. */
const LONGEST_WAIT_MS = 4500;

/** The last words of a process that ran pipelines. `until` begins the sentence. */
export async function nameRetainedSlots(options: StoreOptions, until: string): Promise<void> {
  const store = connectStore(options);
  const listing = listSlots(store).finally(() => {
    closeLiveReadings(store);
    return store.close();
  });
  const slots = await Promise.race([listing.catch(() => undefined), sleep(LONGEST_WAIT_MS, undefined, { ref: false })]);
  const own = slots?.filter(({ pipeline }) => pipeline !== null);
  if (!own) {
    console.log(`${until}, slots named tailrace_… retain WAL on their sources. The state store could not list them.`);
  } else if (own.length > 0) {
    console.log(`${until}, these slots retain WAL on their sources:\n\n${formatSlots(own)}\n`);
    console.log('If you are leaving for good, `tailrace uninstall` drops them.');
  }
}
