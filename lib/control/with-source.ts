import type pg from 'pg';
import { withBriefConnection } from '@/lib/postgres/with-brief-connection';
import { unsealConnection } from '@/lib/store/sealed-connection';
import { findSource } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { ControlError, found, refusingFailure } from './control-error';

export async function withSource<Result>(
  store: Store,
  id: string,
  work: (client: pg.Client) => Promise<Result>,
): Promise<Result> {
  const connection = unsealConnection(store, found(await findSource(store.db, id), 'source'));
  return refusingFailure(
    withBriefConnection(connection, 'source', work).catch((error: unknown) => {
      // The work's own refusal is no failure of the source.
      throw error instanceof Error && error.cause instanceof ControlError ? error.cause : error;
    }),
  );
}
