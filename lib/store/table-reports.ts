import { and, eq, sql } from 'drizzle-orm';
import type { TableReport } from '@/lib/engine/contract/report';
import { listTables } from '@/lib/model/table-list';
import { recordActivity, type NewActivity } from './activity';
import { pipelineTables } from './schema/observed';
import type { Queries } from './store';
import { noteNewCopies } from './verification-reports';

async function describeErrorChanges(tx: Queries, pipelineId: string, tables: TableReport[]): Promise<NewActivity[]> {
  const before = await tx
    .select({ oid: pipelineTables.oid })
    .from(pipelineTables)
    .where(and(eq(pipelineTables.pipelineId, pipelineId), eq(pipelineTables.state, 'error')));
  const wasFailed = new Set(before.map(({ oid }) => oid));
  const failed = tables.filter(({ oid, state }) => state === 'error' && !wasFailed.has(oid));
  const recovered = tables.filter(({ oid, state }) => state !== 'error' && wasFailed.has(oid));
  const reason = failed[0]?.failure?.summary ?? '';
  return [
    ...(failed.length > 0 ? [{ kind: 'error' as const, summary: `${listTables(failed)} failed. ${reason}` }] : []),
    ...(recovered.length > 0
      ? [{ kind: 'state' as const, summary: `${listTables(recovered)} left the Error state.` }]
      : []),
  ];
}

export async function writeTableReports(
  tx: Queries,
  pipelineId: string,
  epoch: number,
  tables: TableReport[],
): Promise<void> {
  if (tables.length === 0) return;
  await recordActivity(tx, pipelineId, ...(await describeErrorChanges(tx, pipelineId, tables)));
  await noteNewCopies(tx, pipelineId, tables);
  await tx.execute(sql`
    insert into ${pipelineTables} as known (pipeline_id, epoch, oid, schema, name, state, generation, phase, failure, slot,
      copy, last_copy, size_bytes, incident_count, apply_count, last_commit_at, cascade)
    select ${pipelineId}, ${epoch}, report.*
    from jsonb_to_recordset(${JSON.stringify(tables)}) report (oid bigint, schema text, name text, state text,
      generation bigint, phase text, failure jsonb, slot jsonb, copy jsonb, "lastCopy" jsonb, "sizeBytes" numeric,
      "incidentCount" int, "applyCount" bigint, "lastCommitAt" timestamptz, cascade jsonb)
    on conflict (pipeline_id, oid) do update set
      epoch = excluded.epoch, schema = excluded.schema, name = excluded.name, state = excluded.state,
      generation = excluded.generation, phase = excluded.phase, failure = excluded.failure, slot = excluded.slot,
      copy = excluded.copy, last_copy = coalesce(excluded.last_copy, known.last_copy),
      size_bytes = coalesce(excluded.size_bytes, known.size_bytes), incident_count = excluded.incident_count,
      apply_count = excluded.apply_count, last_commit_at = excluded.last_commit_at,
      cascade = excluded.cascade || jsonb_build_object('lastAt', coalesce(excluded.cascade ->> 'lastAt', known.cascade ->> 'lastAt'))`);
}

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
