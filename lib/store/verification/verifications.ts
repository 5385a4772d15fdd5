import { and, desc, eq, getTableColumns, lt, ne, sql, type SQL } from 'drizzle-orm';
import type { Actor } from '@/lib/model/access/actor';
import type { Cause } from '@/lib/model/failure';
import { TABLE_RESULTS, type VerificationQuery, type VerifiedTable } from '@/lib/model/verification/api';
import { containsText } from '../contains-text';
import { newId } from '../ids';
import { byKey } from '../natural-order';
import { recordActivity, type NewActivity } from '../pipelines/activity';
import { pipelineTables } from '../schema/observed';
import { verifications, verifiedTables } from '../schema/verifications';
import { pipelines } from '../schema/wanted';
import type { Queries } from '../store';
import { selectMending } from '../tables/mending';
import { wakeRunners } from '../wake-runners';

export type VerificationRow = typeof verifications.$inferSelect;

export const VERIFICATION_LIMITS = { ageMs: 365 * 86_400_000, perPipeline: 20 };

function select(db: Queries, pipelineId: string, condition?: SQL): Promise<VerificationRow[]> {
  return db
    .select()
    .from(verifications)
    .where(and(eq(verifications.pipelineId, pipelineId), condition))
    .orderBy(desc(verifications.startedAt))
    .limit(VERIFICATION_LIMITS.perPipeline);
}

/** Newest first. */
export function selectVerifications(db: Queries, pipelineId: string): Promise<VerificationRow[]> {
  return select(db, pipelineId);
}

export async function findVerification(
  db: Queries,
  pipelineId: string,
  id: string,
): Promise<VerificationRow | undefined> {
  return (await select(db, pipelineId, eq(verifications.id, id)))[0];
}

export async function findRunningVerification(db: Queries, pipelineId: string): Promise<VerificationRow | undefined> {
  return (await select(db, pipelineId, eq(verifications.state, 'running')))[0];
}

/** Gives the running one's ID instead, if there is one. Needs the pipeline's lock. With no actor, it is the schedule's. */
export async function beginVerification(tx: Queries, pipelineId: string, actor?: Actor): Promise<string> {
  const running = await findRunningVerification(tx, pipelineId);
  if (running) return running.id;
  const id = newId();
  await tx.insert(verifications).values({ id, pipelineId, startedBy: actor, startedAt: sql`clock_timestamp()` });
  const summary = actor === undefined ? 'A scheduled verification started.' : 'Started a verification.';
  await recordActivity(tx, pipelineId, { actor, kind: 'event', summary });
  await wakeRunners(tx);
  return id;
}

/** Does nothing if none is running. The verdicts reached so far stand. */
export async function endVerification(
  tx: Queries,
  pipelineId: string,
  end: Pick<VerificationRow, 'state' | 'error'>,
  entry: Omit<NewActivity, 'kind'>,
): Promise<void> {
  const { rowCount } = await tx
    .update(verifications)
    .set({ ...end, endedAt: sql`clock_timestamp()` })
    .where(and(eq(verifications.pipelineId, pipelineId), eq(verifications.state, 'running')));
  if (!rowCount) return;
  await recordActivity(tx, pipelineId, { ...entry, kind: 'event' });
  await wakeRunners(tx);
}

export function failVerification(tx: Queries, pipelineId: string, error: Cause): Promise<void> {
  const summary = `The verification did not finish. ${error.summary}`;
  return endVerification(tx, pipelineId, { state: 'failed', error }, { summary });
}

/** For a pipeline that will do no more work until someone acts. */
export function abandonVerification(tx: Queries, pipelineId: string, why: 'stopped' | 'failed'): Promise<void> {
  const summary = why === 'stopped' ? 'The pipeline was stopped.' : 'The pipeline failed, and will not retry.';
  const hint = 'Verify again once it is running.';
  return failVerification(tx, pipelineId, { code: `pipeline_${why}`, summary, message: summary, hint });
}

export async function selectVerifiedTables(
  db: Queries,
  { id, pipelineId, startedAt, comparedAt }: VerificationRow,
  { search = '', result, offset = 0, limit = Number.MAX_SAFE_INTEGER }: VerificationQuery,
): Promise<{ tables: VerifiedTable[]; total: number }> {
  const { verificationId, oid, sortKey, ...columns } = getTableColumns(verifiedTables);
  const matches = and(
    eq(verificationId, id),
    result && eq(columns.result, result),
    containsText(sql`${columns.schema} || '.' || ${columns.name}`, search.trim()),
  );
  const { differs, copiedAt, phase, startedEmpty, lastRepair } = pipelineTables;
  const differed = eq(columns.result, 'different');
  const wasReloaded = sql`${copiedAt} > ${comparedAt}`;
  const wasRepaired = sql`(${lastRepair} ->> 'finishedAt')::timestamptz > ${startedAt.toISOString()}`;
  // A table that is listed afresh, as for a new destination, has no difference on record and no copy either.
  const wasMended = sql`${startedEmpty} is not true and (${wasReloaded} or (not ${differs} and ${phase} = 'streaming'))`;
  const [tables, total] = await Promise.all([
    db
      .select({
        ...columns,
        oid,
        repair: sql<VerifiedTable['repair']>`case when ${differed} and ${wasRepaired} then ${lastRepair} end`,
        isMended: sql<boolean>`coalesce(${differed} and ${wasMended}, false)`,
        isEmptied: sql<boolean>`coalesce(${differed} and ${wasReloaded} and ${startedEmpty}, false)`,
      })
      .from(verifiedTables)
      .leftJoin(pipelineTables, and(eq(pipelineTables.pipelineId, pipelineId), eq(pipelineTables.oid, oid)))
      .where(matches)
      .orderBy(sql`array_position(${sql.param(TABLE_RESULTS)}::text[], ${columns.result})`, byKey(sortKey), oid)
      .offset(offset)
      .limit(limit),
    db.$count(verifiedTables, matches),
  ]);
  const different = tables.filter((table) => table.result === 'different').map((table) => table.oid);
  const mending = await selectMending(db, pipelineId, different);
  return { tables: tables.map(({ oid: its, ...table }) => ({ ...table, mending: mending.get(its) ?? null })), total };
}

export async function pruneVerifications(db: Queries, nowMs: number): Promise<void> {
  const { ageMs, perPipeline } = VERIFICATION_LIMITS;
  await db
    .delete(verifications)
    .where(and(ne(verifications.state, 'running'), lt(verifications.startedAt, new Date(nowMs - ageMs))));
  await db.execute(sql`
    delete from ${verifications} where id in (
      select surplus.id from ${pipelines} p, lateral (
        select id from ${verifications} where pipeline_id = p.id order by started_at desc offset ${perPipeline}
      ) surplus
    )`);
}
