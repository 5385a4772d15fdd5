// An allow-list: every field that support may see is named here, so one added elsewhere stays private by default.
import type { PipelineTable } from '@/lib/model/api/pipeline';
import type { SupportQuery } from '@/lib/model/api/queries';
import type { SupportView } from '@/lib/model/api/share';
import type { Failure } from '@/lib/model/failure';
import { selectLogs } from '@/lib/store/logs';
import type { Store } from '@/lib/store/store';
import manifest from '@/package.json';
import { listActivity } from './list-activity';
import { toLogEntry } from './list-logs';
import { readTablePage } from './list-pipeline-tables';
import { observePipeline } from './observe-pipeline';
import { readHistory } from './read-history';
import { summarizePipeline } from './read-pipeline-summary';

const LOG_ENTRIES = 200;

/** A failure's message may quote rows and addresses, so its summary takes that place. */
function allowedOfFailure(failure: Failure | null): Failure | null {
  if (!failure) return null;
  const { code, summary, hint, step, since, attempts, nextRetryAt } = failure;
  return { code, summary, message: summary, hint, step, since, attempts, nextRetryAt };
}

function allowedOfTable(table: PipelineTable): PipelineTable {
  const {
    schema,
    name,
    state,
    isPaused,
    slot,
    copy,
    needsCopy,
    inserts,
    updates,
    deletes,
    lastChangeAt,
    sizeBytes,
    inInitialSync,
  } = table;
  const error = allowedOfFailure(table.error);
  return {
    schema,
    name,
    state,
    isPaused,
    error,
    slot,
    copy,
    needsCopy,
    inserts,
    updates,
    deletes,
    lastChangeAt,
    sizeBytes,
    inInitialSync,
  };
}

export async function readSupportBundle(
  store: Store,
  pipelineId: string,
  { range, ...tableQuery }: SupportQuery = { range: '24h' },
): Promise<SupportView> {
  const observed = await observePipeline(store, pipelineId);
  const [pipeline, { tables, total }, history, logs, activity] = await Promise.all([
    summarizePipeline(store, observed),
    readTablePage(store, observed, tableQuery),
    readHistory(store, pipelineId, range),
    selectLogs(store.db, { pipeline: pipelineId }, LOG_ENTRIES),
    listActivity(store, pipelineId),
  ]);
  const { id, name, state, publication, slot, caughtUp, findings, tableCounts, observedAt, settings } = pipeline;
  return {
    tailraceVersion: manifest.version,
    generatedAt: new Date().toISOString(),
    expiresAt: null,
    pipeline: {
      ...{ id, name, state, publication, slot, caughtUp, findings, tableCounts, observedAt, settings },
      error: allowedOfFailure(pipeline.error),
      cascade: pipeline.cascade,
      destinationType: pipeline.destination.type,
      sourceServerVersion: observed.observation.reading?.serverVersion ?? null,
    },
    tables: tables.map(allowedOfTable),
    matchingTables: total,
    history,
    logs: logs.entries.map((row) => toLogEntry(row, 'summary')),
    activity: activity.entries.map((entry) => ({
      id: entry.id,
      at: entry.at,
      kind: entry.kind,
      message: entry.message,
      actor: entry.actor && 'An operator',
    })),
  };
}
