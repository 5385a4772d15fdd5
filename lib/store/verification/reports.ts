import { and, eq, sql } from 'drizzle-orm';
import type { VerificationReport } from '@/lib/engine/contract/report';
import { formatCount, formatCountOf } from '@/lib/model/format';
import { TABLE_RESULTS } from '@/lib/model/verification/api';
import { pipelineTables } from '../schema/observed';
import { verifications, verifiedTables } from '../schema/verifications';
import type { Queries } from '../store';
import { endVerification, failVerification, findRunningVerification, type VerificationRow } from './verifications';

async function writeVerdicts(tx: Queries, pipelineId: string, { id, tables }: VerificationReport): Promise<void> {
  const verdicts = JSON.stringify(tables);
  await tx.execute(sql`
    insert into ${verifiedTables} (verification_id, oid, schema, name, result, reason, source_rows, destination_rows, examples)
    select ${id}, verdict.* from jsonb_to_recordset(${verdicts}) verdict (oid bigint, schema text, name text, result text,
      reason text, "sourceRows" bigint, "destinationRows" bigint, examples jsonb)
    on conflict (verification_id, oid) do update set
      schema = excluded.schema, name = excluded.name, result = excluded.result, reason = excluded.reason,
      source_rows = excluded.source_rows, destination_rows = excluded.destination_rows, examples = excluded.examples`);
  // A skipped table keeps its last verdict, and one copied or repaired since the snapshot is no longer the table that was compared.
  await tx.execute(sql`
    update ${pipelineTables} known set differs = not known.differs
    from ${verifications} run, jsonb_to_recordset(${verdicts}) verdict (oid bigint, result text)
    where run.id = ${id} and known.pipeline_id = ${pipelineId} and known.oid = verdict.oid
      and verdict.result = case when known.differs then 'equal' else 'different' end
      and coalesce(known.copied_at <= run.compared_at, true)`);
}

async function countResults(tx: Queries, id: string): Promise<VerificationRow['counts']> {
  const counts = { different: 0, skipped: 0, equal: 0 };
  const rows = await tx
    .select({ result: verifiedTables.result, count: sql`count(*)`.mapWith(Number) })
    .from(verifiedTables)
    .where(eq(verifiedTables.verificationId, id))
    .groupBy(verifiedTables.result);
  for (const { result, count } of rows) counts[result] = count;
  return counts;
}

function describeEnd(counts: VerificationRow['counts']): string {
  const total = counts.different + counts.skipped + counts.equal;
  const parts = TABLE_RESULTS.filter((result) => counts[result] > 0).map(
    (result) => `${formatCount(counts[result])} ${result}`,
  );
  return `The verification of ${formatCountOf(total, 'table')} finished${total > 0 ? ': ' : ''}${parts.join(', ')}.`;
}

/** Needs the pipeline's lock. A report on a verification that has ended changes nothing. */
export async function writeVerificationReport(
  tx: Queries,
  pipelineId: string,
  report: VerificationReport,
): Promise<void> {
  const { id, state, error, lsn, progress, tables } = report;
  const running = await findRunningVerification(tx, pipelineId);
  if (running?.id !== id) return;
  const thisOne = and(eq(verifications.pipelineId, pipelineId), eq(verifications.id, id));
  if (lsn !== running.lsn) {
    // A long verification moves on to later positions. The verdicts that it reached at earlier ones stand.
    await tx
      .update(verifications)
      .set({ lsn, comparedAt: sql`clock_timestamp()` })
      .where(thisOne);
  }
  if (tables.length > 0) await writeVerdicts(tx, pipelineId, report);
  const counts = await countResults(tx, id);
  await tx.update(verifications).set({ progress, counts }).where(thisOne);
  if (state === 'done') await endVerification(tx, pipelineId, { state, error }, { summary: describeEnd(counts) });
  else if (error) await failVerification(tx, pipelineId, error);
}
