import { setTimeout as sleep } from 'node:timers/promises';
import { formatBytes } from '@/lib/model/format';
import { mainSlotName, slotPrefix } from '@/lib/model/pipelines/slot-names';
import { tableKey } from '@/lib/model/tables/table-name';
import { readTableSizes } from '@/lib/postgres/catalog/table-sizes';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import { dropSlot, readSlotsWithPrefix } from '@/lib/postgres/replication/slots';
import { DestinationDown } from './contract/errors';
import { hasStaging, type TableRecord } from './contract/records';
import type { Incidents } from './incidents';
import { PublicationMissing } from './schema/catalog-watcher';
import type { Session } from './session-context';
import type { SyncedTable } from './tables/synced-table';

const EVERY_MS = 2000;
const ROUNDS_BETWEEN_MEASURING = 30;

/** Tables that no job has, with their records as they are now, so that a later verdict can be tied to them. */
function restingTables({ tables }: Session): { table: SyncedTable; record: TableRecord }[] {
  return tables.all.flatMap((table) =>
    table.record && table.hasPosition && !table.job ? [{ table, record: table.record }] : [],
  );
}

async function checkSlots(session: Session): Promise<void> {
  const { assignment, source, tables, slotLeases } = session;
  const { pipelineId, settings } = assignment;
  const resting = restingTables(session);
  const slots = await source.control.use((client) => readSlotsWithPrefix(client, slotPrefix(pipelineId)));

  for (const { table, record } of resting) {
    const { place } = record;
    if (place.kind !== 'slot') continue;
    const slot = slots.find(({ name }) => name === place.slot);
    if (!slot?.usable) {
      const reason = `Its table-sync slot was lost. ${slot?.invalidation ?? ''}`.trim();
      table.markStale({ reason, bySchemaChange: false }, record);
    } else if (slot.retainedBytes > settings.maxTableWalBytes && (table.isPaused || table.incidents.latest)) {
      const reason = `Its slot was dropped on holding more than ${formatBytes(settings.maxTableWalBytes)} of WAL.`;
      table.markStale({ reason, bySchemaChange: false }, record);
    }
  }
  for (const { name } of slots) {
    const isNeeded =
      name === mainSlotName(pipelineId) || slotLeases.has(name) || tables.all.some(({ slot }) => slot === name);
    if (!isNeeded) await source.control.use((client) => dropSlot(client, name));
  }
}

async function checkDestinationTables(session: Session): Promise<void> {
  const resting = restingTables(session);
  const vanished = new Map((await session.destination.findVanishedTables()).map((one) => [tableKey(one), one]));
  for (const { table, record } of vanished.size > 0 ? resting : []) {
    const found = vanished.get(tableKey(record.shape));
    if (!found || hasStaging(record)) continue;
    const reason = found.isBehind
      ? 'The destination has lost some of its changes.'
      : 'It is gone from the destination.';
    table.markStale({ reason, bySchemaChange: false, needsCopy: !found.isBehind }, record);
  }
}

async function measureTables({ source, tables }: Session): Promise<void> {
  const published = tables.all.filter(({ isPublished }) => isPublished);
  const sizes = await source.control.use((client) =>
    readTableSizes(
      client,
      published.map(({ shape }) => shape),
    ),
  );
  for (const table of published) table.figures.size = sizes.get(table.oid) ?? table.figures.size;
}

/**
 * The periodic checks that no stream prompts: it reads the catalog, measures tables, drops slots that nothing needs, and
 * marks a table stale when its slot is lost or it is gone from the destination. A check that fails is tried again.
 */
export async function keepBooks(session: Session, incidents: Incidents): Promise<void> {
  const { signal, catalog, tables, log } = session;
  for (let round = 1; ; round++) {
    const checks = [() => checkDestinationTables(session), () => checkSlots(session), () => catalog.read()];
    if (round % ROUNDS_BETWEEN_MEASURING === 0) checks.push(() => measureTables(session));
    try {
      for (const check of checks) await check();
      incidents.succeed('bookkeeping');
    } catch (error) {
      if (error instanceof DestinationDown || error instanceof PublicationMissing || signal.aborted) throw error;
      log.failure(incidents.fail('bookkeeping', diagnose(error, 'source')));
    }
    if (tables.all.some(({ isMarkedStale }) => isMarkedStale)) session.reschedule();
    await sleep(EVERY_MS, undefined, { signal });
  }
}
