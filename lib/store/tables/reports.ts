import { isDeepStrictEqual } from 'node:util';
import { and, eq, sql } from 'drizzle-orm';
import type { TableReport } from '@/lib/engine/contract/report';
import { formatCountOf } from '@/lib/model/format';
import { nextPace, type LoadPace } from '@/lib/model/tables/load-pace';
import { listTables } from '@/lib/model/tables/table-list';
import { recordActivity, type NewActivity } from '../pipelines/activity';
import type { PipelineRecord } from '../pipelines/pipelines';
import { pipelineTables } from '../schema/observed';
import type { Queries } from '../store';
import { FACTS, HELD_COLUMNS } from './facts';

const MOST_CAUSES_TOLD = 10;

type Known = Pick<
  typeof pipelineTables.$inferSelect,
  | 'oid'
  | 'schema'
  | 'name'
  | 'epoch'
  | 'state'
  | 'phase'
  | 'generation'
  | 'differs'
  | 'slot'
  | 'copy'
  | 'pace'
  | 'loadStarts'
  | 'snapshotSince'
> & {
  hasEndedIntake: boolean;
  /** The summary of its failure, if it has one. */
  cause: string | null;
  heldColumns: string[] | null;
};

/** What is stored of the reported tables, by OID. */
async function selectKnown(tx: Queries, pipelineId: string, tables: TableReport[]): Promise<Map<number, Known>> {
  const { oid, schema, name, epoch, state, phase, generation, differs } = pipelineTables;
  const { slot, copy, pace, loadStarts, snapshotSince } = pipelineTables;
  const isReported = sql`${oid} = any(${sql.param(tables.map((table) => table.oid))})`;
  const rows = await tx
    .select({
      ...{ oid, schema, name, epoch, state, phase, generation, differs, slot, copy, pace, loadStarts, snapshotSince },
      hasEndedIntake: FACTS.hasEndedIntake,
      cause: sql<string | null>`${pipelineTables.failure} ->> 'summary'`,
      heldColumns: HELD_COLUMNS,
    })
    .from(pipelineTables)
    .where(and(eq(pipelineTables.pipelineId, pipelineId), isReported));
  return new Map(rows.map((row) => [row.oid, row]));
}

function tallied({ slot, copy, pace, ...rest }: Known): object {
  return { ...rest, slot: slot?.name, loadMethod: copy?.method };
}

/** Most reports bring only counts and progress. A table that differs may have been mended by a copy or a repair. */
function changesTallies(before: Known | undefined, epoch: number, table: TableReport): boolean {
  const { oid, schema, name, state, phase, generation, slot, copy, loadStarts } = table;
  const after: Known = {
    ...{ oid, schema, name, epoch, state, phase, generation, slot, copy, loadStarts, pace: null, differs: false },
    snapshotSince: table.snapshotSince ? new Date(table.snapshotSince) : null,
    hasEndedIntake: table.failure?.nextRetryAt === null,
    cause: table.failure?.summary ?? null,
    heldColumns: table.rules?.heldColumns.length ? table.rules.heldColumns : null,
  };
  return !before || !isDeepStrictEqual(tallied(before), tallied(after));
}

function paceOf(before: Known | undefined, epoch: number, { copy }: TableReport, nowMs: number): LoadPace | null {
  const seen = before && { ...before, wasAtWork: before.epoch === epoch && before.state === 'copying' };
  return nextPace(seen, copy, nowMs);
}

/** One entry for each cause. A cause can name its table, so thousands of tables can bring as many causes. */
function describeFailures(failed: TableReport[]): NewActivity[] {
  const causeOf = ({ failure }: TableReport): string => failure?.summary ?? '';
  const causes = [...new Set(failed.map(causeOf))].slice(0, MOST_CAUSES_TOLD);
  const untold = failed.filter((table) => !causes.includes(causeOf(table))).length;
  return [
    ...causes.map((cause) => `${listTables(failed.filter((table) => causeOf(table) === cause))} failed. ${cause}`),
    ...(untold > 0 ? [`${formatCountOf(untold, 'more table')} failed. The log gives the cause for each.`] : []),
  ].map((summary) => ({ kind: 'error', summary }));
}

function describeErrorChanges(before: Known[], epoch: number, tables: TableReport[]): NewActivity[] {
  const wasFailed = new Map(before.filter(({ state }) => state === 'error').map(({ oid, cause }) => [oid, cause]));
  // A table that goes on failing is news again when its cause changes.
  const failed = tables.filter(
    ({ oid, state, failure }) => state === 'error' && wasFailed.get(oid) !== (failure?.summary ?? null),
  );
  // A new process knows of no failure until it has tried, which is no recovery.
  const untried = new Set(before.filter((table) => table.epoch !== epoch).map(({ oid }) => oid));
  const recovered = tables.filter(
    ({ oid, state }) => wasFailed.has(oid) && (untried.has(oid) ? state === 'live' : state !== 'error'),
  );
  return [
    ...describeFailures(failed),
    ...(recovered.length > 0
      ? [{ kind: 'state' as const, summary: `${listTables(recovered)} left the Error state.` }]
      : []),
  ];
}

/** A finished copy or repair voids any difference found before. A small table's can fall between two reports, unseen. */
const IS_RELOADED = sql`(excluded.phase = 'streaming' and (
  known.phase = 'backfilling' or excluded.generation > known.generation
  or coalesce(excluded.last_copy <> coalesce(known.last_copy, '{}'), false)
  or coalesce(excluded.last_repair <> coalesce(known.last_repair, '{}'), false)))`;

/** Writes each table's row once. Returns whether the tables have to be tallied again. */
export async function writeTableReports(
  tx: Queries,
  { id: pipelineId, observed: { epoch }, nowMs }: PipelineRecord,
  tables: TableReport[],
): Promise<boolean> {
  if (tables.length === 0) return false;
  const before = await selectKnown(tx, pipelineId, tables);
  await recordActivity(tx, pipelineId, ...describeErrorChanges([...before.values()], epoch, tables));
  const rows = tables.map((table) => ({ ...table, pace: paceOf(before.get(table.oid), epoch, table, nowMs) }));
  await tx.execute(sql`
    insert into ${pipelineTables} as known (pipeline_id, epoch, oid, schema, name, state, generation, phase, started_empty,
      failure, slot, copy, last_copy, size_bytes, incident_count, apply_count, last_commit_at, cascade,
      pace, load_starts, snapshot_since, is_repairable, last_repair, rules, indexes, inserts, updates, deletes, last_change_at)
    select ${pipelineId}, ${epoch}, report.*, case when inserts + updates + deletes > 0 then "lastCommitAt" end
    from jsonb_to_recordset(${JSON.stringify(rows)}) report (oid bigint, schema text, name text, state text,
      generation bigint, phase text, "startedEmpty" boolean, failure jsonb, slot jsonb, copy jsonb, "lastCopy" jsonb,
      "sizeBytes" numeric, "incidentCount" int, "applyCount" bigint, "lastCommitAt" timestamptz, cascade jsonb,
      pace jsonb, "loadStarts" int, "snapshotSince" timestamptz, "isRepairable" boolean, "lastRepair" jsonb,
      rules jsonb, indexes jsonb, inserts bigint, updates bigint, deletes bigint)
    on conflict (pipeline_id, oid) do update set
      epoch = excluded.epoch, schema = excluded.schema, name = excluded.name, state = excluded.state,
      former_names = case when (known.schema, known.name) = (excluded.schema, excluded.name) then known.former_names
        else jsonb_path_query_array(known.former_names || jsonb_build_object(
          'schema', known.schema, 'name', known.name, 'until', clock_timestamp()), '$[last - 4 to last]') end,
      generation = excluded.generation, phase = excluded.phase, failure = excluded.failure, slot = excluded.slot,
      -- A restarted table has no record until its load, but the destination still holds what the last one left.
      started_empty = coalesce(excluded.started_empty, known.started_empty),
      copy = excluded.copy, pace = excluded.pace, load_starts = excluded.load_starts,
      snapshot_since = excluded.snapshot_since, is_repairable = excluded.is_repairable, rules = excluded.rules,
      indexes = coalesce(excluded.indexes, known.indexes),
      last_copy = coalesce(excluded.last_copy, known.last_copy),
      last_repair = coalesce(excluded.last_repair, known.last_repair),
      size_bytes = coalesce(excluded.size_bytes, known.size_bytes), incident_count = excluded.incident_count,
      apply_count = excluded.apply_count, last_commit_at = excluded.last_commit_at,
      inserts = known.inserts + excluded.inserts, updates = known.updates + excluded.updates,
      deletes = known.deletes + excluded.deletes, last_change_at = greatest(known.last_change_at, excluded.last_change_at),
      differs = known.differs and not ${IS_RELOADED},
      copied_at = case when ${IS_RELOADED} then clock_timestamp() else known.copied_at end,
      cascade = excluded.cascade || jsonb_build_object('lastAt', coalesce(excluded.cascade ->> 'lastAt', known.cascade ->> 'lastAt'))`);
  return tables.some((table) => changesTallies(before.get(table.oid), epoch, table));
}

/** For a process that has been replaced, whose states are no longer news. */
export async function addTableCounts(tx: Queries, pipelineId: string, tables: TableReport[]): Promise<void> {
  const changed = tables.filter(({ inserts, updates, deletes }) => inserts + updates + deletes > 0);
  if (changed.length === 0) return;
  await tx.execute(sql`
    update ${pipelineTables} known set
      inserts = known.inserts + added.inserts, updates = known.updates + added.updates,
      deletes = known.deletes + added.deletes, last_change_at = greatest(known.last_change_at, added."lastCommitAt")
    from jsonb_to_recordset(${JSON.stringify(changed)})
      added (oid bigint, inserts bigint, updates bigint, deletes bigint, "lastCommitAt" timestamptz)
    where known.pipeline_id = ${pipelineId} and known.oid = added.oid`);
}
