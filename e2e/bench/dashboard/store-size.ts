import { createPipeline } from '@/lib/control/create-pipeline';
import { createSource } from '@/lib/control/create-source';
import { closeLiveReadings } from '@/lib/control/live-readings';
import { mainSlotName } from '@/lib/model/slot-names';
import { recordSamples } from '@/lib/store/history';
import { prune } from '@/lib/store/prune';
import { event, report, tableReport } from '@/lib/testing/reports';
import type { Servers } from '../measure';
import { claimAndReport, newSource, newStore } from './fleet';

const HOUR_MS = 3_600_000;
const [DAYS, STEP_HOURS] = [120, 4];
const EVENTS_PER_STEP = 120;
const SIZE = `select sum(pg_total_relation_size(oid)) / 1e6 from pg_class
              where relnamespace = 'tailrace'::regnamespace and relkind = 'r'`;

/** Four months of a noisy pipeline on a fast clock, through the runner's own writes. A daily VACUUM is autovacuum's. */
export async function storeSize(servers: Servers): Promise<string> {
  const [{ store, database }, source] = [await newStore(servers), await newSource(servers.source)];
  const { id: sourceId } = await createSource(store, { name: 'Shop', connectionString: source.url });
  const destination = { type: 'postgres', connectionString: source.url, schemaPrefix: 'copy_' } as const;
  const { id } = await createPipeline(store, 'admin', { name: 'Shop', sourceId, publication: 'p', destination });
  closeLiveReadings(store);
  const outbox = await claimAndReport(store, id, 100);
  const [sizes, startMs] = [[], Date.now()];
  for (let hour = STEP_HOURS; hour <= DAYS * 24; hour += STEP_HOURS) {
    const at = new Date(startMs + hour * HOUR_MS);
    const events = Array.from({ length: EVENTS_PER_STEP }, (_, index) =>
      event(`Event ${index} of hour ${hour}.`, { at: at.toISOString(), notable: index % 2 === 0 }),
    );
    const tables = Array.from({ length: 100 }, (_, index) => tableReport(index + 1, { inserts: hour * 100 }));
    outbox.addProgress(report({ events, tables }));
    await outbox.flush();
    const amounts = { measuredMs: 2500, sourceWalBytes: hour, confirmedBytes: hour, rowsApplied: hour };
    const peaks = { waitingToSyncBytes: hour, lagMs: hour, retainedBytes: hour, walRetentionRemainingBytes: null };
    const memory = { sourceId, sampledAt: at, trail: [], trends: {}, lagsMs: {} };
    await store.transaction((tx) => recordSamples(tx, memory, [{ slotName: mainSlotName(id), ...amounts, ...peaks }]));
    if (hour % 24 !== 0) continue;
    await prune(store.db, at.getTime());
    await database.query('vacuum (skip_locked)');
    if (hour % (30 * 24) === 0)
      sizes.push(`${Number(await database.value(SIZE)).toFixed(1)} MB after ${hour / 24} days`);
  }
  await store.close();
  await Promise.all([source.drop(), database.drop()]);
  return `The state store: ${sizes.join(', ')}`;
}
