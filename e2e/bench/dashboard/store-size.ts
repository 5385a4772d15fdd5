import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { createPipeline } from '@/lib/control/pipelines/create-pipeline';
import { createSource } from '@/lib/control/sources/manage-sources';
import { SAMPLE_EVERY_MS } from '@/lib/model/monitoring/history-ranges';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { recordSamples } from '@/lib/store/monitoring/history';
import { prune } from '@/lib/store/prune';
import { event, report, tableReport } from '@/lib/testing/reports';
import type { Servers } from '../measure';
import { claimAndReport, newSource, newStore } from './fleet';

const HOUR_MS = 3_600_000;
const [DAYS, STEP_HOURS] = [120, 8];
const EVENTS_PER_STEP = 240;
const TABLES = `from pg_class where relnamespace = 'tailrace'::regnamespace and relkind = 'r'`;
const SIZE = `select sum(pg_total_relation_size(oid)) / 1e6 ${TABLES}`;

/** Four months of a noisy pipeline on a fast clock, through the runner's own writes. A daily VACUUM is autovacuum's. */
export async function storeSize(servers: Servers): Promise<string> {
  const [{ store, database }, source] = [await newStore(servers), await newSource(servers.source)];
  const { id: sourceId } = await createSource(store, { name: 'Shop', connectionString: source.url });
  const destination = { type: 'postgres', connectionString: source.url, schemaPrefix: 'copy_' } as const;
  const { id } = await createPipeline(store, { name: 'Shop', sourceId, publication: 'p', destination });
  closeLiveReadings(store);
  const outbox = await claimAndReport(store, id, 20);
  const tables = await database.value(`select string_agg(oid::regclass::text, ', ') ${TABLES}`);
  const sample = (atMs: number) => {
    const bytes = atMs % 1e6;
    const amounts = { measuredMs: SAMPLE_EVERY_MS, sourceWalBytes: bytes, confirmedBytes: bytes, rowsApplied: 1 };
    const peaks = { waitingToSyncBytes: bytes, lagMs: 1, retainedBytes: bytes, walRetentionRemainingBytes: null };
    const memory = { sourceId, sampledAt: new Date(atMs), trail: [], trends: {}, lagsMs: {} };
    return store.transaction((tx) => recordSamples(tx, memory, [{ slotName: mainSlotName(id), ...amounts, ...peaks }]));
  };
  const sizeMb = async () => Number(await database.value(SIZE)).toFixed(1);
  const [sizes, startMs] = [[], Date.now()];
  for (let hour = STEP_HOURS; hour <= DAYS * 24; hour += STEP_HOURS) {
    const at = new Date(startMs + hour * HOUR_MS);
    const events = Array.from({ length: EVENTS_PER_STEP }, (_, index) =>
      event(`Event ${index} of hour ${hour}.`, { at: at.toISOString(), notable: index % 2 === 0 }),
    );
    const applied = Array.from({ length: 20 }, (_, index) => tableReport(index + 1, { inserts: hour * 100 }));
    outbox.addProgress(report({ events, tables: applied }));
    await outbox.flush();
    await sample(at.getTime());
    if (hour % 24 !== 0) continue;
    await prune(store.db, at.getTime());
    await store.db.execute(`vacuum ${tables}`);
    if (hour % (30 * 24) === 0) sizes.push(`${await sizeMb()} MB after ${hour / 24} days`);
  }
  // The rows that are written again and again, at their real rate and with no VACUUM.
  for (let ms = 0; ms < HOUR_MS; ms += SAMPLE_EVERY_MS) await sample(startMs + DAYS * 24 * HOUR_MS + ms);
  sizes.push(`${await sizeMb()} MB after an hour's samples more`);
  await store.close();
  await Promise.all([source.drop(), database.drop()]);
  return `The state store: ${sizes.join(', ')}`;
}
