import pg from 'pg';
import { logger } from '@/lib/host/logger';
import { settleAuditEntry } from '@/lib/store/audit/entries';
import type { Store } from '@/lib/store/store';
import { withSource } from '../sources/with-source';
import { recordAhead, type Change } from './record-change';

/** The classes 08 and 57P report the end of a connection, which may come just after a commit. */
function isRefusal(error: unknown): boolean {
  return error instanceof pg.DatabaseError && !/^(08|57P)/.test(error.code ?? '');
}

/**
 * No transaction spans a source and the state store, so the entry goes first, unconfirmed: with the store down, the
 * source is left alone. The source's answer then confirms the entry or takes it back. After a crash, or an answer that
 * was lost, it stays unconfirmed, which is all that is known.
 */
export async function changeAtSource<Result>(
  store: Store,
  sourceId: string,
  change: Change,
  work: (client: pg.Client) => Promise<Result>,
  isMade: (result: Result) => boolean,
): Promise<Result> {
  const entryId = await recordAhead(store.db, change);
  const outcome: { wasMade: boolean | null } = { wasMade: false };
  try {
    return await withSource(store, sourceId, async (client) => {
      outcome.wasMade = null;
      const result = await work(client).catch((error: unknown) => {
        if (isRefusal(error)) outcome.wasMade = false;
        throw error;
      });
      outcome.wasMade = isMade(result);
      return result;
    });
  } finally {
    if (entryId !== undefined && outcome.wasMade !== null) {
      await settleAuditEntry(store.db, entryId, outcome.wasMade).catch((err: unknown) =>
        logger.warn({ err, entryId, ...outcome }, 'An audit entry was left unconfirmed.'),
      );
    }
  }
}
