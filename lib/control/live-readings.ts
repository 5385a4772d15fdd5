import type { ConsumerReading } from '@/lib/model/consumers';
import type { SourceReading } from '@/lib/model/slot-metrics';
import { readConsumers } from '@/lib/postgres/consumers';
import { SourceProbe } from '@/lib/postgres/source-probe';
import { unsealConnection } from '@/lib/store/sealed-connection';
import type { SourceRow } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { SharedReading, type Outcome } from './shared-reading';

export type LiveReading = Outcome<SourceReading>;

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
  return {
    secret: source.secret,
    slots: new SharedReading(() => first.read(), SLOTS_SHARED_FOR_MS),
    consumers: new SharedReading(() => second.run(readConsumers), CONSUMERS_SHARED_FOR_MS),
    close() {
      first.close();
      second.close();
    },
  };
}

const watches = new WeakMap<Store, Map<string, Watch>>();

function watchOf(store: Store, source: SourceRow): Watch {
  const known = watches.get(store)?.get(source.id);
  // Any change to the connection is encrypted anew.
  if (known?.secret === source.secret) return known;
  known?.close();
  const watch = newWatch(store, source);
  watches.set(store, (watches.get(store) ?? new Map<string, Watch>()).set(source.id, watch));
  return watch;
}

/** The source's slots as of the last second, read once for all viewers. Never rejects. */
export function readLive(store: Store, source: SourceRow): Promise<LiveReading> {
  return watchOf(store, source).slots.get();
}

/** For a list, which should not wait for its slowest source. */
export function readLiveSoon(store: Store, source: SourceRow): Promise<LiveReading | undefined> {
  return watchOf(store, source).slots.getSoon();
}

/** For a decision, which should not rest on a second-old reading. */
export function readLiveNow(store: Store, source: SourceRow): Promise<LiveReading> {
  return watchOf(store, source).slots.refresh();
}

export function readLiveConsumers(
  store: Store,
  source: SourceRow,
  { soon }: { soon: boolean },
): Promise<Outcome<ConsumerReading> | undefined> {
  const { consumers } = watchOf(store, source);
  return soon ? consumers.getSoon() : consumers.get();
}

/** Closes the connections to one source, or to all of them. */
export function closeLiveReadings(store: Store, sourceId?: string): void {
  for (const [id, watch] of watches.get(store) ?? []) {
    if (sourceId !== undefined && id !== sourceId) continue;
    watch.close();
    watches.get(store)?.delete(id);
  }
}
