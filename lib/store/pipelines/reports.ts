import { eq, lt, sql } from 'drizzle-orm';
import type { Report, TableReport, VerificationReport } from '@/lib/engine/contract/report';
import type { Failure } from '@/lib/model/failure';
import { parseLsn } from '@/lib/model/lsn';
import { withPipelineFailure } from '@/lib/model/moves/failures';
import type { ProcessState } from '@/lib/model/pipelines/pipeline-state';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { tableLabel } from '@/lib/model/tables/table-name';
import { explainDrop, type DroppedSlot } from '@/lib/model/wal-budget/dropped-slot';
import { recordAlertEvents } from '../alerts/events';
import { appendLogs, type FoldedEvent } from '../monitoring/logs';
import { recordWorkload, type WorkloadBucket } from '../monitoring/workload';
import { failCutover } from '../moves/cutovers';
import { saveSchemaStatus } from '../moves/schema-statuses';
import { pipelineStatus, reportReceipts } from '../schema/observed';
import type { Queries, Store } from '../store';
import { addTableCounts, writeTableReports } from '../tables/reports';
import { keepOnlyTables } from '../tables/tables';
import { tallyTables } from '../tables/tallies';
import { writeVerificationReport } from '../verification/reports';
import { abandonVerification } from '../verification/verifications';
import { recordActivity, type NewActivity } from './activity';
import { changePipeline, lockPipeline, type PipelineRecord } from './pipelines';

export interface ProcessStatus extends Pick<
  Report,
  'failure' | 'incidentCount' | 'stream' | 'cascade' | 'history' | 'locks'
> {
  state: ProcessState;
  hasProcess: boolean;
}

/** Reports of one process, merged. Rows, inserts, updates and deletes are those added since the batch before. */
export interface ReportBatch {
  epoch: number;
  sequence: number;
  status: ProcessStatus;
  rowsApplied: number;
  tables: TableReport[];
  publishedOids: number[] | null;
  events: FoldedEvent[];
  verification?: VerificationReport;
  schema?: Report['schema'];
  workload?: WorkloadBucket[];
}

/** A failure that would have been retried ends with its process. A permanent one is still the reason to give. */
export function stoppedStatus(failure: Failure | null): ProcessStatus {
  const reason = failure?.nextRetryAt === null ? failure : null;
  return { state: 'stopped', hasProcess: false, failure: reason, incidentCount: 0, stream: null };
}

async function isFirstDelivery(tx: Queries, pipelineId: string, { epoch, sequence }: ReportBatch): Promise<boolean> {
  const { rowCount } = await tx
    .insert(reportReceipts)
    .values({ pipelineId, epoch, sequence })
    .onConflictDoUpdate({
      target: [reportReceipts.pipelineId, reportReceipts.epoch],
      set: { sequence, receivedAt: sql`now()` },
      setWhere: lt(reportReceipts.sequence, sequence),
    });
  return rowCount === 1;
}

function describeChange(
  { observed, wanted, revision }: PipelineRecord,
  status: ProcessStatus,
): NewActivity | undefined {
  const reason = status.failure?.summary ?? '';
  const isFinal = status.state === 'failed' && status.failure?.nextRetryAt === null;
  if (isFinal && observed.failure?.nextRetryAt !== null) {
    return { kind: 'error', summary: `The pipeline failed, and will not retry. ${reason}` };
  }
  if (status.state === 'failed' && observed.state === 'failed' && reason !== observed.failure?.summary && reason) {
    return { kind: 'error', summary: `The pipeline failed for another reason. ${reason}` };
  }
  if (status.state === observed.state || status.state === 'starting') return undefined;
  if (status.state === 'failed') return { kind: 'error', summary: `The pipeline failed. ${reason}` };
  if (status.state === 'gave_up') return { kind: 'stop', summary: `The pipeline ran out of attempts. ${reason}` };
  if (status.state === 'running') {
    // The engine leaves Failed only when work succeeds. A new process has merely connected, and may crash as the last did.
    const hasRecovered = observed.state === 'failed' && observed.failure?.code !== 'process_crashed';
    return { kind: 'state', summary: hasRecovered ? 'The pipeline recovered.' : 'The pipeline is running.' };
  }
  if (wanted === 'stopped') return { kind: 'state', summary: 'The pipeline stopped.' };
  return observed.revision < revision ? undefined : { kind: 'stop', summary: 'The pipeline stopped with its runner.' };
}

function describeEvent({ at, table, summary }: FoldedEvent): NewActivity {
  return { kind: 'event', at: new Date(at), summary: table ? `${tableLabel(table)}: ${summary}` : summary };
}

/**
 * A stream shows that the main slot has been made anew, unless it is the last word of the stream that the drop ended.
 * That one cannot have got beyond the drop's position, or belong to a process that began later.
 */
function stillDropped({ id, observed }: PipelineRecord, appliedLsn: string): DroppedSlot[] {
  return observed.droppedSlots.filter(
    ({ slot, atMs, position }) =>
      slot !== mainSlotName(id) || (observed.epoch <= atMs && parseLsn(appliedLsn) <= position),
  );
}

async function writeStatus(tx: Queries, pipeline: PipelineRecord, status: ProcessStatus): Promise<void> {
  const { stream, cascade, locks = [], ...rest } = status;
  await tx
    .update(pipelineStatus)
    .set({
      ...rest,
      locks,
      reportedAt: sql`clock_timestamp()`,
      receivedBytes: stream?.receivedBytes ?? 0,
      ...(stream && { droppedSlots: stillDropped(pipeline, stream.appliedLsn) }),
      // The time of the last cascade outlasts its process.
      ...(cascade && { cascade: { ...cascade, lastAt: cascade.lastAt ?? pipeline.observed.cascade?.lastAt ?? null } }),
      ...(stream && { appliedPosition: Number(parseLsn(stream.appliedLsn)) }),
      ...(stream?.checkedInAt && { checkedInAt: new Date(stream.checkedInAt) }),
    })
    .where(eq(pipelineStatus.pipelineId, pipeline.id));
  const change = pipeline.finishedAt ? undefined : describeChange(pipeline, status);
  if (change) await recordActivity(tx, pipeline.id, change);
  if (pipeline.observed.revision !== pipeline.revision) return;
  // A cutover goes on after a crash. Any other failure may last, and the source must not stay read-only for that long.
  const isFailing =
    status.state === 'gave_up' || (status.state === 'failed' && status.failure?.code !== 'process_crashed');
  if (isFailing && status.failure && pipeline.cutover?.state === 'running') {
    await failCutover(tx, pipeline.id, withPipelineFailure(status.failure));
  }
  if (status.state === 'gave_up') await changePipeline(tx, pipeline.id, { wanted: 'stopped' });
  if (status.state === 'gave_up' || (status.state === 'failed' && status.failure?.nextRetryAt === null)) {
    await abandonVerification(tx, pipeline.id, 'failed');
  }
}

/** The runner drops a slot that is past its WAL budget, so the process that finds it gone cannot know why. */
function withDropExplained(batch: ReportBatch, { id, observed }: PipelineRecord): ReportBatch {
  const dropped = observed.droppedSlots.find(({ slot, isConfirmed }) => isConfirmed && slot === mainSlotName(id));
  if (!dropped) return batch;
  const { status, events } = batch;
  return {
    ...batch,
    status: { ...status, failure: status.failure && explainDrop(status.failure, dropped) },
    events: events.map((event) => explainDrop(event, dropped)),
  };
}

/** Safe to repeat. From a process that has been replaced, it takes the counts and the log but not the states. */
export async function writeReportBatch(store: Store, pipelineId: string, given: ReportBatch): Promise<void> {
  await store.transaction(async (tx) => {
    const pipeline = await lockPipeline(tx, pipelineId);
    if (!pipeline || !(await isFirstDelivery(tx, pipelineId, given))) return;
    const batch = withDropExplained(given, pipeline);
    const notable = batch.events.filter((event) => event.notable);
    await appendLogs(tx, pipelineId, batch.events);
    await recordActivity(tx, pipelineId, ...notable.map(describeEvent));
    await recordAlertEvents(tx, pipelineId, notable);
    await recordWorkload(tx, pipelineId, batch.workload ?? []);
    if (batch.epoch === pipeline.observed.epoch) {
      await writeStatus(tx, pipeline, batch.status);
      const haveChanged = await writeTableReports(tx, pipeline, batch.tables);
      if (batch.publishedOids) await keepOnlyTables(tx, pipelineId, batch.publishedOids);
      if (batch.verification) await writeVerificationReport(tx, pipelineId, batch.verification);
      if (batch.schema) await saveSchemaStatus(tx, pipelineId, batch.schema);
      if (haveChanged || batch.publishedOids || batch.verification?.tables.length) await tallyTables(tx, pipelineId);
    } else {
      await addTableCounts(tx, pipelineId, batch.tables);
    }
    if (batch.rowsApplied === 0) return;
    const rowsApplied = pipeline.observed.rowsApplied + batch.rowsApplied;
    await tx.update(pipelineStatus).set({ rowsApplied }).where(eq(pipelineStatus.pipelineId, pipelineId));
  });
}

/** For the holder of a pipeline's lock that finds a process on record: that process went with its runner. */
export async function recordProcessGone(store: Store, pipelineId: string): Promise<void> {
  await store.transaction(async (tx) => {
    const pipeline = await lockPipeline(tx, pipelineId);
    if (pipeline?.observed.hasProcess) await writeStatus(tx, pipeline, stoppedStatus(pipeline.observed.failure));
  });
}
