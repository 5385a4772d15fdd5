import type { ConsumerReading } from '@/lib/model/monitoring/consumers';
import type { SourceReading } from '@/lib/model/monitoring/slot-metrics';
import { readConsumers } from '@/lib/postgres/monitoring/consumers';
import { SourceProbe } from '@/lib/postgres/monitoring/source-probe';
import { unsealConnection } from '@/lib/store/sources/sealed-connection';
import type { SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { SharedReading, type ReadResultSoFar, type ReadResult } from './shared-reading';

export type LiveReading = ReadResult<SourceReading>;
export type LiveReadingSoFar = ReadResultSoFar<SourceReading>;

const SLOTS_SHARED_FOR_MS = 1000;
const CONSUMERS_SHARED_FOR_MS = 3000;
const TIMEOUT_MS = 3000;

interface Watch {
  secret: string;
  slots: SharedReading<SourceReading>;
  consumers: SharedReading<ConsumerReading>;
  close: () => void;
}

function newWatch(store: Store, source: SourceRow): Watch {
  const settings = unsealConnection(store, source);
  // Reading another engine's table can wait behind a lock, which must not hold up the slots.
  const [first, second] = [new SourceProbe(settings, TIMEOUT_MS), new SourceProbe(settings, TIMEOUT_MS)];
  const slots = new SharedReading(() => first.read(), SLOTS_SHARED_FOR_MS);
  const consumers = new SharedReading(() => second.run(readConsumers), CONSUMERS_SHARED_FOR_MS);
  return {
    secret: source.secret,
    slots,
    consumers,
    close() {
      for (const reading of [slots, consumers]) reading.stop();
      for (const probe of [first, second]) probe.close();
    },
  };
}

// Next.js loads this module once for pages and once for routes, and they must share their readings.
const WATCHES = Symbol.for('tailrace.watches');
const holder = globalThis as { [WATCHES]?: WeakMap<Store, Map<string, Watch>> };
const watches = (holder[WATCHES] ??= new WeakMap<Store, Map<string, Watch>>());

function watchOf(store: Store, source: SourceRow): Watch {
  const known = watches.get(store)?.get(source.id);
  // Any change to the connection is encrypted anew.
  if (known?.secret === source.secret) return known;
  known?.close();
  const watch = newWatch(store, source);
  watches.set(store, (watches.get(store) ?? new Map<string, Watch>()).set(source.id, watch));
  return watch;
}

/** How someone reads a source. No reading rejects. */
export interface Reader<Slots extends LiveReadingSoFar = LiveReadingSoFar> {
  slots(store: Store, source: SourceRow): Promise<Slots>;
  consumers(store: Store, source: SourceRow): Promise<ReadResultSoFar<ConsumerReading>>;
}

/** For alerts and metrics, which come back seldom and need every answer. */
export const FOR_A_CHECK: Reader<LiveReading> = {
  slots: (store, source) => watchOf(store, source).slots.get(),
  consumers: (store, source) => watchOf(store, source).consumers.get(),
};

/** For a page about one source or pipeline, which will ask again. */
export const FOR_ITS_PAGE: Reader<LiveReading> = {
  slots: (store, source) => watchOf(store, source).slots.watch().get(),
  consumers: (store, source) => watchOf(store, source).consumers.watch().get(),
};

/** For a page about all of them, which must not wait for the slowest. */
export const FOR_A_LIST: Reader = {
  slots: (store, source) => watchOf(store, source).slots.watch().getWithoutWaiting(),
  consumers: (store, source) => watchOf(store, source).consumers.watch().getWithoutWaiting(),
};

/** For a decision, which should not rest on a second-old reading. */
export function readLiveNow(store: Store, source: SourceRow): Promise<LiveReading> {
  return watchOf(store, source).slots.getNew();
}

/** Null while its answer is overdue. */
export function isReachable({ reading, error }: Pick<LiveReadingSoFar, 'reading' | 'error'>): boolean | null {
  return (reading ?? error) && reading !== null;
}

/** Closes the connections to one source, or to all of them. */
export function closeLiveReadings(store: Store, sourceId?: string): void {
  for (const [id, watch] of watches.get(store) ?? []) {
    if (sourceId !== undefined && id !== sourceId) continue;
    watch.close();
    watches.get(store)?.delete(id);
  }
}
