import type { RestartScope } from '@/lib/model/pipelines/api';
import { listTables } from '@/lib/model/tables/table-list';
import { tableKey } from '@/lib/model/tables/table-name';
import type { ListedTable } from '@/lib/store/tables/tables';
import { ControlError } from '../control-error';

/** A pause outlasts a restart, and the copy waits until the table is resumed. Only naming the table resumes it. */
export function staysPaused({ pauseWanted }: ListedTable, { scope }: RestartScope): boolean {
  return pauseWanted && scope !== 'tables';
}

/** A pause puts an end to the retries, so a paused table is in Error only if none was to come anyway. */
function hasFailed({ reported, restartPending, pauseWanted, hasEndedIntake }: ListedTable): boolean {
  return reported === 'error' && !restartPending && (hasEndedIntake || !pauseWanted);
}

/** One unknown name refuses the whole request. */
export function chooseTables(records: ListedTable[], request: RestartScope): ListedTable[] {
  if (request.scope !== 'tables') {
    return records.filter((table) => request.scope === 'all' || hasFailed(table));
  }
  const [known, wanted] = [new Set(records.map(tableKey)), new Set(request.tables.map(tableKey))];
  const unknown = request.tables.filter((table) => !known.has(tableKey(table)));
  if (unknown.length > 0) {
    const message = `The pipeline does not replicate ${listTables(unknown)}.`;
    throw new ControlError(404, { code: 'table_not_found', message, hint: 'Check the spelling and the letter case.' });
  }
  return records.filter((record) => wanted.has(tableKey(record)));
}
