import { placeKey } from '@/lib/model/rules/delivered-shape';
import type { TablePlace } from '../contract/records';
import type { Session } from '../session-context';
import { detachTables } from '../sync/detach';
import type { MainStream } from '../sync/main-stream';
import { moveTables } from '../sync/move-tables';
import { findAutomaticCopyObstacle } from '../tables/automatic-copy';
import { stale } from '../tables/lifecycle';
import type { SyncedTable } from '../tables/synced-table';

const isStreaming = ({ state }: SyncedTable): boolean => state.kind === 'streaming';
const mustLeaveMain = (table: SyncedTable): boolean => isStreaming(table) && table.nextAction.kind !== 'none';

function placesToStore(tables: SyncedTable[]): [SyncedTable, TablePlace][] {
  return tables.flatMap((table): [SyncedTable, TablePlace][] => {
    const action = table.nextAction;
    return action.kind === 'store' ? [[table, action.place]] : [];
  });
}

async function takeOffMain(session: Session, main: MainStream): Promise<void> {
  if (!session.tables.all.some(mustLeaveMain)) return;
  await main.hold(async ({ routes, position }) => {
    const leaving = session.tables.all.filter(mustLeaveMain);
    const [moves, detaching] = [
      placesToStore(leaving),
      leaving.filter(({ nextAction }) => nextAction.kind === 'detach'),
    ];
    await moveTables(session, moves);
    for (const [table] of moves) routes.remove(table);
    if (detaching.length === 0) return;
    await detachTables(session, detaching, position, { hasFailed: false }, () => {
      for (const table of detaching) routes.remove(table);
    });
  });
}

/**
 * A table that is dropped and made again has a new OID, and so looks like a table that has just been published. But
 * its copy replaces stored rows, so it is made stale instead, which puts it under the limits on automatic copies.
 */
async function markRemadeTables(session: Session): Promise<void> {
  const { all } = session.tables;
  const departed = all.filter(
    ({ isPublished, record, hasPosition, job }) => !isPublished && record && !hasPosition && !job,
  );
  if (departed.length === 0) return;
  const byName = new Map(departed.map((table) => [placeKey(table.record?.shape ?? table.shape), table]));
  for (const table of all) {
    const earlier = table.isPublished && !table.record && !table.job && byName.get(placeKey(table.shape));
    if (!earlier) continue;
    await moveTables(session, [[table, stale({ reason: 'It was made again on the source.', bySchemaChange: true })]]);
    await session.destination.saveTables([], [earlier.oid]);
    earlier.apply({ kind: 'forgotten' });
  }
}

/**
 * Carries out what has been decided about tables since the last round: pauses, restarts, repairs, lost places and giving
 * up. Where a table has to leave the main stream for that, the stream is held meanwhile.
 */
export async function settlePlaces(session: Session, main: MainStream): Promise<void> {
  await takeOffMain(session, main);
  await moveTables(session, placesToStore(session.tables.all.filter((table) => !isStreaming(table))));
  await markRemadeTables(session);
}

/** Has to follow `settlePlaces` with no wait before jobs are chosen, or one could start on a copy that is not allowed. */
export function reviewAutomaticCopies({ assignment, tables }: Session): void {
  for (const table of tables.all) {
    const { state, shape, figures, retries } = table;
    if (state.kind !== 'stale' || !table.isPublished || !figures.size || table.job || table.request) continue;
    const recentCopies = retries.recentCopiesAtMs.length;
    const obstacle = findAutomaticCopyObstacle(
      assignment.settings,
      shape,
      figures.size.bytes,
      state.staleness,
      tables.methodFor(table),
      recentCopies,
    );
    if (obstacle) table.apply({ kind: 'copy refused', failure: tables.fail(table, 'initial_load', obstacle) });
  }
}
