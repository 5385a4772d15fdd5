import { listTables } from '@/lib/model/table-list';
import type { TableName } from '@/lib/model/table-name';
import { recordActivity } from '@/lib/store/activity';
import { selectTables, wishForTables } from '@/lib/store/pipeline-tables';
import type { Store } from '@/lib/store/store';
import { chooseTables } from './choose-tables';
import { withPipeline } from './with-pipeline';

/** Pauses or resumes tables. The pipeline's process goes on. */
export function setTablesPaused(
  store: Store,
  actor: string,
  id: string,
  tables: TableName[],
  paused: boolean,
): Promise<{ tables: TableName[] }> {
  return withPipeline(store, id, async (tx) => {
    const chosen = chooseTables(await selectTables(tx, id), { scope: 'tables', tables });
    const changed = chosen.filter(({ pauseWanted }) => pauseWanted !== paused);
    if (changed.length > 0) {
      await wishForTables(
        tx,
        id,
        changed.map(({ oid }) => oid),
        { paused },
      );
      await recordActivity(tx, id, {
        actor,
        kind: 'change',
        summary: `${paused ? 'Paused' : 'Resumed'} ${listTables(changed)}.`,
      });
    }
    return { tables: chosen.map(({ schema, name }) => ({ schema, name })) };
  });
}
