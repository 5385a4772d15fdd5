import { eq, sql, type SQL } from 'drizzle-orm';
import { LEAD_MS } from '@/lib/model/incidents/describe';
import type { NewMoment } from '@/lib/model/incidents/follow';
import { incidentMoments, incidents } from '../schema/incidents';
import { activity } from '../schema/journal';
import { pipelines } from '../schema/wanted';
import type { Queries } from '../store';

export type MomentRow = typeof incidentMoments.$inferSelect;

/** Of each sort of entry, so that thousands of failing tables cannot push out what a person did. */
const KEPT_AT_EACH_END = 25;
/** An entry is dated by the process that reports it, and may be stored late, so each check looks some way back. */
const LATELY = sql`i.checked_at - interval '1 min'`;
/** What cured an incident may be noted a moment after the check that found it gone. */
const AFTER_END = sql`interval '5 s'`;

export async function selectMoments(db: Queries, incidentId: string): Promise<MomentRow[]> {
  return db
    .select()
    .from(incidentMoments)
    .where(eq(incidentMoments.incidentId, incidentId))
    .orderBy(incidentMoments.at, incidentMoments.activityId, incidentMoments.id);
}

/** How an incident began and what ended it tell the most, so it is the middle that goes. */
async function abridge(tx: Queries, incidentId: string): Promise<void> {
  await tx.execute(sql`
    with ranked as (
      select id, row_number() over (sort order by at, activity_id, id) as place, count(*) over sort as total
      from ${incidentMoments} where incident_id = ${incidentId} window sort as (partition by kind, actor is null)
    ), gone as (
      delete from ${incidentMoments} where id in (
        select id from ranked where place > ${KEPT_AT_EACH_END} and place <= total - ${KEPT_AT_EACH_END}
      ) returning 1
    )
    update ${incidents} set is_abridged = true where id = ${incidentId} and exists (select from gone)`);
}

export async function insertMoments(tx: Queries, incidentId: string, moments: NewMoment[]): Promise<void> {
  if (moments.length === 0) return;
  await tx.insert(incidentMoments).values(moments.map((moment) => ({ ...moment, incidentId })));
  await abridge(tx, incidentId);
}

/** Takes one entry more than is kept at each end, so that `abridge` sees that there was a middle. */
async function copyActivityOf(tx: Queries, which: SQL, since: SQL): Promise<string[]> {
  const { rows } = await tx.execute<{ id: string }>(sql`
    insert into ${incidentMoments} (incident_id, activity_id, at, kind, actor, about, message)
    select incident_id, id, at, 'activity', actor, about, summary from (
      select i.id as incident_id, a.*, case when i.pipeline_id is null then p.name end as about,
        row_number() over (sort order by a.at, a.id) as place, count(*) over sort as total
      from ${incidents} i join ${pipelines} p on p.id = any(i.concerned_ids) join ${activity} a on a.pipeline_id = p.id
      where ${which} and a.at >= greatest(${since}, i.began_at - ${LEAD_MS} * interval '1 ms')
        and a.at <= coalesce(i.ended_at + ${AFTER_END}, 'infinity')
      window sort as (partition by i.id, a.actor is null)
    ) entries
    where (place <= ${KEPT_AT_EACH_END + 1} or place > total - ${KEPT_AT_EACH_END}) and not exists (
      select from ${incidentMoments} m where m.incident_id = entries.incident_id and m.activity_id = entries.id)
    on conflict do nothing returning incident_id as id`);
  return [...new Set(rows.map(({ id }) => id))];
}

/** Copies the activity of the open incidents' pipelines into their timelines. `whole` names those to go through in full. */
export async function copyActivity(tx: Queries, whole: string[]): Promise<void> {
  const isWhole = sql`i.id = any(${sql.param(whole)}::text[])`;
  const since = sql`case when not ${isWhole} then ${LATELY} end`;
  for (const id of await copyActivityOf(tx, sql`(i.state <> 'ended' or ${isWhole})`, since)) await abridge(tx, id);
}

/** For a pipeline that is about to be deleted with its activity. */
export async function saveActivityOf(tx: Queries, pipelineId: string): Promise<void> {
  await copyActivityOf(tx, sql`i.state <> 'ended' and p.id = ${pipelineId}`, sql`null`);
}
