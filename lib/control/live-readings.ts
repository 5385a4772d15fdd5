import type { Cause } from '@/lib/model/failure';
import type { SourceReading } from '@/lib/model/slot-metrics';
import { diagnose } from '@/lib/postgres/diagnose';
import { SourceProbe } from '@/lib/postgres/source-probe';
import { unsealConnection } from '@/lib/store/sealed-connection';
import type { SourceRow } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';

export type LiveReading = { reading: SourceReading; error: null } | { reading: null; error: Cause };

const SHARED_FOR_MS = 1000;
const TIMEOUT_MS = 3000;
/** For this long after a failure, viewers get that failure instead of waiting for the next attempt to time out. */
const FAILURE_STANDS_MS = 10_000;

class SharedReading {
  readonly secret: string;
  readonly probe: SourceProbe;
  #latest: { live: LiveReading; atMs: number } | undefined;
  #pending: Promise<LiveReading> | undefined;

  constructor(store: Store, source: SourceRow) {
    this.secret = source.secret;
    this.probe = new SourceProbe(unsealConnection(store, source), TIMEOUT_MS);
  }

  async get(): Promise<LiveReading> {
    const latest = this.#latest;
    const ageMs = performance.now() - (latest?.atMs ?? -Infinity);
    if (latest && ageMs < SHARED_FOR_MS) return latest.live;
    const next = this.refresh();
    return latest?.live.error && ageMs < FAILURE_STANDS_MS ? latest.live : next;
  }

  refresh(): Promise<LiveReading> {
    return (this.#pending ??= this.#read());
  }

  async #read(): Promise<LiveReading> {
    const live = await this.probe.read().then(
      (reading) => ({ reading, error: null }),
      (error: unknown) => ({ reading: null, error: diagnose(error, 'source').diagnosis }),
    );
    this.#latest = { live, atMs: performance.now() };
    this.#pending = undefined;
    return live;
  }
}

const readings = new WeakMap<Store, Map<string, SharedReading>>();

function sharedReading(store: Store, source: SourceRow): SharedReading {
  const known = readings.get(store)?.get(source.id);
  // Any change to the connection is encrypted anew.
  if (known?.secret === source.secret) return known;
  known?.probe.close();
  const shared = new SharedReading(store, source);
  readings.set(store, (readings.get(store) ?? new Map<string, SharedReading>()).set(source.id, shared));
  return shared;
}

/** The source's slots as of the last second, read once for all viewers. Never rejects. */
export function readLive(store: Store, source: SourceRow): Promise<LiveReading> {
  return sharedReading(store, source).get();
}

/** For a decision, which should not rest on a second-old reading. */
export function readLiveNow(store: Store, source: SourceRow): Promise<LiveReading> {
  return sharedReading(store, source).refresh();
}

/** Closes the connection to one source, or to all of them. */
export function closeLiveReadings(store: Store, sourceId?: string): void {
  for (const [id, shared] of readings.get(store) ?? []) {
    if (sourceId !== undefined && id !== sourceId) continue;
    shared.probe.close();
    readings.get(store)?.delete(id);
  }
}
