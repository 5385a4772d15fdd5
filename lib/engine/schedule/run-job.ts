import { isKeyPerPartition, type TableShape } from '@/lib/model/tables/table-shape';
import { CopyNeeded, SchemaChanged } from '../contract/errors';
import { beginLoads } from '../load/begin-loads';
import { finishLoad } from '../load/finish-load';
import { refreshPartitions } from '../load/refresh-partitions';
import { planChange } from '../schema/plan-change';
import { isOutOfRoom, ShareUsedUp } from '../slots/room';
import { NothingToSpare } from '../source';
import { TableTrouble } from '../stream/batch';
import { catchUp } from '../sync/hand-over';
import { blame, type Job } from '../sync/job-context';
import { SlotLost } from '../sync/side-stream';
import { stalenessOf } from '../tables/lifecycle';
import type { SyncedTable } from '../tables/synced-table';
import { leaveSharedSlot } from './share-slots';

const WAIT_FOR_ROOM_MS = 500;
const WAIT_FOR_SPARE_MS = 3000;
const MOST_TRIES_WITHOUT_ROOM = 10;

/** With fewer slots or senders than workers, a job waits its turn instead of failing. */
function waitsForRoom({ session }: Job, tables: SyncedTable[], error: unknown): boolean {
  if (!isOutOfRoom(error)) return false;
  if (error instanceof NothingToSpare) {
    for (const { incidents } of tables) incidents.postpone(WAIT_FOR_SPARE_MS, error.diagnosis.hint ?? '');
  } else {
    if (error instanceof ShareUsedUp) {
      session.slotLeases.isShort = true;
      for (const { retries, hasPosition } of tables) retries.awaitsRoom = hasPosition;
    }
    // Another job's slot shows only once it is made, and lingers a moment after, so a few tries are made regardless.
    const willBeFreed =
      error instanceof ShareUsedUp ||
      session.tables.all.some((table) => table.job?.slot !== undefined && !tables.includes(table));
    for (const table of tables) table.retries.triesWithoutRoom = willBeFreed ? 0 : table.retries.triesWithoutRoom + 1;
    if (tables.some(({ retries }) => retries.triesWithoutRoom > MOST_TRIES_WITHOUT_ROOM)) return false;
  }
  for (const table of tables) table.retries.notBeforeMs = Date.now() + WAIT_FOR_ROOM_MS;
  return true;
}

async function attempt(
  job: Job,
  tables: SyncedTable[],
  step: 'initial_load' | 'ingestion',
  work: () => Promise<void>,
): Promise<boolean> {
  try {
    await work();
    for (const table of tables) table.retries.triesWithoutRoom = 0;
    return true;
  } catch (error) {
    const [blamed, cause] = error instanceof TableTrouble ? [[error.table], error.cause] : [tables, error];
    if (error instanceof SlotLost) for (const table of tables) table.markStale(stalenessOf(error));
    else if (!waitsForRoom(job, blamed, cause)) for (const table of blamed) blame(job, table, step, cause);
    return false;
  }
}

/** A replay that a change to the table has doomed would otherwise fail for ever, never reaching that change. */
function giveUpDoomedReplays(job: Job): void {
  for (const table of job.tables) {
    // A copy or a repair under way looks at the catalog itself.
    if (table.record?.load) continue;
    const plan = table.record && table.incidents.latest && planChange(table.record.shape, table.shape);
    if (plan?.kind === 'copy') blame(job, table, 'ingestion', new SchemaChanged(plan.reason));
    // A row from before a column was filled can never get past a NOT NULL that has reached the destination first.
    const refused = table.incidents.latest?.column;
    const versionIn = (shape?: TableShape): string | undefined =>
      shape?.columns.find(({ name }) => name === refused)?.version;
    const isMigrated = (versionIn(table.shape) ?? versionIn(table.record?.shape)) !== versionIn(table.record?.shape);
    if (plan?.kind === 'keep' && table.incidents.latest?.code === 'destination_rejected' && isMigrated)
      blame(
        job,
        table,
        'ingestion',
        new CopyNeeded('It has rows from before a migration that the destination has had already.'),
      );
    if (plan?.kind === 'refresh' && isKeyPerPartition(table.shape)) {
      blame(job, table, 'ingestion', new SchemaChanged('A partition was emptied and its keys used again.'));
    }
  }
}

/** Takes the job's tables as far towards the main stream as it can. What is left over is scheduled again. */
export async function runJob(job: Job): Promise<void> {
  const { aroundLoads } = job.session;
  const onSlot = (): SyncedTable[] =>
    job.tables.filter((table) => table.slot === job.slot && !table.isInterrupted && !table.isMarkedStale);
  if (job.tables.some(({ hasPosition }) => hasPosition)) giveUpDoomedReplays(job);
  else {
    await attempt(job, job.tables, 'initial_load', async () => {
      await aroundLoads?.beforeLoads(job.tables);
      await beginLoads(job);
    });
  }

  for (const table of onSlot().filter(({ record, dueAtMs }) => record?.load && dueAtMs <= Date.now())) {
    // The job may have moved to another slot with an earlier table. This one then gets a job of its own.
    if (table.slot !== job.slot) continue;
    await attempt(job, [table], 'initial_load', () => leaveSharedSlot(job, table).then(() => finishLoad(job, table)));
  }
  const loaded = (): SyncedTable[] => onSlot().filter(({ record }) => !record?.load);
  for (const table of loaded().filter(({ needsRefresh }) => needsRefresh)) {
    if (!(await attempt(job, [table], 'ingestion', () => refreshPartitions(job, table)))) return;
  }
  if (aroundLoads && loaded().length > 0)
    await attempt(job, loaded(), 'initial_load', () => aroundLoads.afterLoads(loaded(), job.signal));
  // A replay ends at the first table that fails. The others go on at once, or one that keeps failing would always be back first.
  let tables = loaded();
  while (tables.length > 0 && !(await attempt(job, tables, 'ingestion', () => catchUp(job, tables)))) {
    const tried = new Set(tables);
    tables = loaded().filter((table) => tried.has(table) && table.dueAtMs <= Date.now());
    if (tables.length === tried.size) return;
  }
}
