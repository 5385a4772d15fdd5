import { and, arrayContains, desc, eq, gte, inArray, isNotNull, lt, lte, or, sql, type SQL } from 'drizzle-orm';
import { INCIDENT_LIMITS, type IncidentsQuery } from '@/lib/model/incidents/api';
import { boundsOf } from '@/lib/model/monitoring/history-ranges';
import type { Page } from '@/lib/model/monitoring/logs-api';
import { rangeOf } from '@/lib/model/monitoring/time-range';
import { containsText } from '../contains-text';
import { olderThan, toPage } from '../cursor';
import { incidents } from '../schema/incidents';
import type { Queries } from '../store';

export type IncidentRow = typeof incidents.$inferSelect;
export type NewIncident = Omit<IncidentRow, 'serial' | 'isAbridged'>;

const PAGE_SIZE = 50;
const IS_OPEN = sql`${incidents.state} <> 'ended'`;
const HAS_ENDED = eq(incidents.state, 'ended');

export async function selectOpenIncidents(db: Queries): Promise<IncidentRow[]> {
  return db.select().from(incidents).where(IS_OPEN);
}

export async function findIncident(db: Queries, id: string): Promise<IncidentRow | undefined> {
  const [row] = await db.select().from(incidents).where(eq(incidents.id, id));
  return row;
}

export async function insertIncident(tx: Queries, incident: NewIncident): Promise<void> {
  await tx.insert(incidents).values(incident);
}

export async function changeIncident(tx: Queries, id: string, change: Partial<Omit<NewIncident, 'id'>>): Promise<void> {
  await tx.update(incidents).set(change).where(eq(incidents.id, id));
}

function matching(query: IncidentsQuery): SQL | undefined {
  const [{ pipeline, state, severity, search }, range] = [query, rangeOf(query)];
  const { title, message, code, source, slot } = incidents;
  const text = sql`concat_ws(' ', ${title}, ${message}, ${code}, ${incidents.pipeline}, ${source}, ${slot},
    (select string_agg(concat(one->>'schema', '.', one->>'name'), ' ') from jsonb_array_elements(${incidents.tables}) one))`;
  return and(
    pipeline ? arrayContains(incidents.concernedIds, [pipeline]) : undefined,
    state && (state === 'open' ? IS_OPEN : HAS_ENDED),
    severity && eq(incidents.severity, severity),
    search ? containsText(text, search) : undefined,
    range && or(IS_OPEN, gte(incidents.endedAt, new Date(boundsOf(range, Date.now()).fromMs))),
    typeof range === 'object' ? lte(incidents.beganAt, new Date(range.toMs)) : undefined,
  );
}

/** `isOwnOnly` leaves out the incidents of the pipeline's whole source. */
export async function selectIncidents(
  db: Queries,
  query: IncidentsQuery,
  { isOwnOnly = false } = {},
): Promise<Page<IncidentRow>> {
  const place = { at: incidents.beganAt, id: incidents.serial };
  const rows = await db
    .select()
    .from(incidents)
    .where(
      and(matching(query), isOwnOnly ? isNotNull(incidents.pipelineId) : undefined, olderThan(place, query.cursor)),
    )
    .orderBy(desc(place.at), desc(place.id))
    .limit(PAGE_SIZE + 1);
  const page = toPage(
    rows.map((row) => ({ at: row.beganAt, id: row.serial, row })),
    PAGE_SIZE,
  );
  return { ...page, entries: page.entries.map(({ row }) => row) };
}

/** Both limits go by the end, so that a long incident is not deleted as soon as it is over. An open one always stays. */
export async function pruneIncidents(db: Queries, nowMs: number): Promise<void> {
  const surplus = db
    .select({ id: incidents.id })
    .from(incidents)
    .where(HAS_ENDED)
    .orderBy(desc(incidents.endedAt))
    .offset(INCIDENT_LIMITS.rows);
  const old = lt(incidents.endedAt, new Date(nowMs - INCIDENT_LIMITS.days * 86_400_000));
  await db.delete(incidents).where(and(HAS_ENDED, or(old, inArray(incidents.id, surplus))));
}
