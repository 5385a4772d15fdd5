import { tableKey } from '@/lib/model/tables/table-name';
import type { TablePlace } from '../contract/records';
import type { MainStream } from '../main-stream';
import type { Session } from '../session-context';
import { objectToAutomaticCopy } from '../tables/automatic-copy';
import { moveTables, stale } from '../tables/move-tables';
import { LEFT_PUBLICATION, type SyncedTable } from '../tables/synced-table';
import { detachTables } from './detach';

const mustLeaveMain = (table: SyncedTable): boolean =>
  table.place?.kind === 'main' &&
  (table.isPaused || table.awaitsCascade || table.needsRefresh || table.staleness !== undefined);

async function takeOffMain(session: Session, main: MainStream): Promise<void> {
  if (!session.tables.all.some(mustLeaveMain)) return;
  await main.hold(async ({ routes, position }) => {
    const leaving = session.tables.all.filter(mustLeaveMain);
    const condemned = leaving.flatMap((table): [SyncedTable, TablePlace][] =>
      table.staleness ? [[table, stale(table.staleness)]] : [],
    );
    const suspended = leaving.filter(({ staleness }) => !staleness);
    await moveTables(session, condemned);
    for (const [table] of condemned) routes.remove(table);
    if (suspended.length === 0) return;
    await detachTables(session, suspended, position, () => {
      for (const table of suspended) routes.remove(table);
    });
  });
}

/** For a table that no stream or job has. */
function nextPlace(table: SyncedTable): TablePlace | undefined {
  const failure = table.incidents.latest;
  if (failure?.nextRetryAt === null && table.place?.kind !== 'halted' && !table.blockedBy)
    return { kind: 'halted', failure };
  if (table.place?.kind !== 'slot') return undefined;
  if (!table.isPublished) return stale(LEFT_PUBLICATION);
  return table.staleness && stale(table.staleness);
}

/** A table that was made again has a new OID, and must not pass for a newcomer: its copy replaces stored rows. */
async function inheritNames(session: Session): Promise<void> {
  const { all } = session.tables;
  const departed = all.filter(
    ({ isPublished, record, hasPosition, job }) => !isPublished && record && !hasPosition && !job,
  );
  if (departed.length === 0) return;
  const byName = new Map(departed.map((table) => [tableKey(table.record?.shape ?? table.shape), table]));
  for (const table of all) {
    const earlier = table.isPublished && !table.record && !table.job && byName.get(tableKey(table.shape));
    if (!earlier) continue;
    await moveTables(session, [[table, stale({ reason: 'It was made again on the source.', bySchemaChange: true })]]);
    await session.destination.saveTables([], [earlier.oid]);
    earlier.record = undefined;
  }
}

function reviewAutomaticCopy({ assignment, tables }: Session, table: SyncedTable): void {
  const { place, shape, size } = table;
  if (place?.kind !== 'stale' || !table.isPublished || !size || table.job || table.blockedBy) return;
  const objection = objectToAutomaticCopy(assignment.settings, shape, size.bytes, place, table.recentCopiesAtMs.length);
  if (!objection) return;
  tables.fail(table, 'initial_load', objection);
  table.blockedBy = table.incidents.latest;
}

/** Stores what has been decided about tables since the last round: pauses, lost places, and giving up. */
export async function settlePlaces(session: Session, main: MainStream): Promise<void> {
  await takeOffMain(session, main);
  const idle = session.tables.all.filter(({ job, place }) => !job && place?.kind !== 'main');
  await moveTables(
    session,
    idle.flatMap((table): [SyncedTable, TablePlace][] => {
      const place = nextPlace(table);
      return place ? [[table, place]] : [];
    }),
  );
  await inheritNames(session);
}

/** Has to follow `settlePlaces` with no wait before jobs are chosen, or one could start on a copy that is not allowed. */
export function reviewAutomaticCopies(session: Session): void {
  for (const table of session.tables.all) reviewAutomaticCopy(session, table);
}
