import { readBlockingPublications } from '@/lib/postgres/blocking-publications';
import { withBriefConnection } from '@/lib/postgres/with-brief-connection';
import { recordPublicationCheck } from '@/lib/store/publication-checks';
import { unsealConnection } from '@/lib/store/sealed-connection';
import { findSource } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';

const CHECK_EVERY_MS = 30_000;
/** Someone may be mending it, and watching. */
const WHILE_BLOCKING_MS = 10_000;
/** A huge catalog is read for no more than this share of the time. */
const BUSY_SHARE = 0.02;
const LONGEST_PAUSE_MS = 180_000;

/** Gives the pause before the next check. One that fails, as behind a lock, leaves the last one standing. */
export async function checkPublications(store: Store, sourceId: string): Promise<number> {
  const source = await findSource(store.db, sourceId);
  if (!source) return CHECK_EVERY_MS;
  const startedAtMs = performance.now();
  const blocking = await withBriefConnection(unsealConnection(store, source), 'source', readBlockingPublications).catch(
    () => undefined,
  );
  const restMs = Math.min((performance.now() - startedAtMs) / BUSY_SHARE, LONGEST_PAUSE_MS);
  if (blocking) await recordPublicationCheck(store.db, sourceId, blocking);
  return Math.max(restMs, blocking?.length ? WHILE_BLOCKING_MS : CHECK_EVERY_MS);
}
