import type pg from 'pg';
import { withBriefConnection } from '@/lib/postgres/connection/with-brief-connection';
import { unsealConnection } from '@/lib/store/sources/sealed-connection';
import type { SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';

/** It goes to the primary whatever the source asks for, as a frozen one does not count as `read-write`. */
export function withOldDatabase<Result>(
  store: Store,
  source: SourceRow,
  work: (client: pg.Client) => Promise<Result>,
): Promise<Result> {
  return withBriefConnection({ ...unsealConnection(store, source), targetSessionAttrs: undefined }, 'source', work);
}
