import type pg from 'pg';
import { errorCode } from '@/lib/postgres/connection/diagnose';
import { readOwnSetting, thawSource } from '@/lib/postgres/freeze';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { recordThaw, recordThawError, type CutoverRow } from '@/lib/store/moves/cutovers';
import type { SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { resultOf } from '../monitoring/shared-reading';
import { withOldDatabase } from './old-database';

/** Says what it did. A right whose lack failed the freeze is lacking here too, and then there may be nothing to undo. */
async function thaw(client: pg.Client, { pipelineId, wasReadOnly }: CutoverRow): Promise<string> {
  try {
    await thawSource(client, pipelineId, wasReadOnly);
    return 'Gave the source its writes back.';
  } catch (error) {
    const isDenied = errorCode(error) === SQLSTATE.insufficientPrivilege;
    if (!isDenied || (await readOwnSetting(client)) !== wasReadOnly) throw error;
    return 'The source takes writes as before. Any session that began during the cutover may have to reconnect first.';
  }
}

/** One attempt to give the source of a failed cutover its writes back. Returns whether it worked. */
export async function attemptThaw(store: Store, source: SourceRow, cutover: CutoverRow): Promise<boolean> {
  const { reading: summary, error } = await resultOf(withOldDatabase(store, source, (client) => thaw(client, cutover)));
  if (error) await recordThawError(store.db, cutover, error);
  else await store.transaction((tx) => recordThaw(tx, cutover, summary));
  return !error;
}
