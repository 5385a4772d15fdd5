import type { PreparationNeeded } from '../contract/errors';
import type { Session } from '../session-context';
import type { SyncedTable } from '../tables/synced-table';

/** Does the work that the destination asked for. No job takes the table up until it has ended. Never rejects. */
export async function prepareTable(session: Session, table: SyncedTable, need: PreparationNeeded): Promise<void> {
  session.log.note({ code: 'table_prepared', text: need.message, table: table.shape });
  table.retries.notBeforeMs = Infinity;
  await need.work.run();
  table.retries.notBeforeMs = 0;
  session.reschedule();
}
