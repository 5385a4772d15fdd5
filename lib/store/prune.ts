import { and, eq, lt, or, sql } from 'drizzle-orm';
import { RANGE_SPANS } from '@/lib/model/monitoring/history-ranges';
import { prunePeople } from './access/people';
import { pruneDeliveries } from './alerts/deliveries';
import { pruneAlertEvents } from './alerts/events';
import { pruneSilences } from './alerts/silences';
import { pruneAuditEntries } from './audit/entries';
import { pruneIncidents } from './incidents/incidents';
import { forgetUnusedHomes } from './pipelines/file-homes';
import { sessions, shares } from './schema/access';
import { activity, history, logs, replicaHistory, workloadHistory } from './schema/journal';
import { reportReceipts } from './schema/observed';
import { leftoverClaims, pipelines } from './schema/wanted';
import type { Queries } from './store';
import { pruneVerifications } from './verification/verifications';

const DAY_MS = 86_400_000;
export const LOG_LIMITS = { ageMs: 30 * DAY_MS, rowsPerPipeline: 20_000 };
const ACTIVITY_LIMITS = { ageMs: 365 * DAY_MS, rowsPerPipeline: 10_000 };

async function pruneJournal(
  db: Queries,
  table: typeof logs | typeof activity,
  limits: typeof LOG_LIMITS,
  nowMs: number,
): Promise<void> {
  await db.delete(table).where(lt(table.at, new Date(nowMs - limits.ageMs)));
  // For each pipeline apart, so that a noisy one cannot push out the others' entries.
  await db.execute(sql`
    delete from ${table} where id in (
      select surplus.id from ${pipelines} p, lateral (
        select id from ${table} where pipeline_id = p.id order by at desc, id desc offset ${limits.rowsPerPipeline}
      ) surplus
    )`);
}

/** Deletes what has outlived its use, so that the store's size levels off. */
export async function prune(db: Queries, nowMs: number): Promise<void> {
  for (const buckets of [history, replicaHistory, workloadHistory]) {
    const outOfRange = Object.values(RANGE_SPANS).map(({ keptMs, bucketMs }) =>
      and(eq(buckets.bucketMs, bucketMs), lt(buckets.atMs, nowMs - keptMs - bucketMs)),
    );
    await db.delete(buckets).where(or(...outOfRange));
  }
  await pruneJournal(db, logs, LOG_LIMITS, nowMs);
  await pruneJournal(db, activity, ACTIVITY_LIMITS, nowMs);
  await pruneDeliveries(db, nowMs);
  await pruneAlertEvents(db, nowMs);
  await pruneSilences(db, nowMs);
  await pruneIncidents(db, nowMs);
  await pruneAuditEntries(db, nowMs);
  await db.delete(sessions).where(lt(sessions.expiresAt, new Date(nowMs)));
  await prunePeople(db, nowMs);
  await db.delete(shares).where(lt(shares.expiresAt, new Date(nowMs)));
  await db.delete(reportReceipts).where(lt(reportReceipts.receivedAt, new Date(nowMs - 7 * DAY_MS)));
  // Unlike a slot, a claim on a destination that has been gone for a month endangers nothing.
  await db.delete(leftoverClaims).where(lt(leftoverClaims.leftAt, new Date(nowMs - 30 * DAY_MS)));
  await forgetUnusedHomes(db);
  await pruneVerifications(db, nowMs);
}
