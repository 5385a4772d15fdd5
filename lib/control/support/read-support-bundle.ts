// An allow-list: every field that support may see is named here, so one added elsewhere stays private by default.
import { askedByAnyone } from '@/lib/model/access/actor';
import type { SupportQuery } from '@/lib/model/api/queries';
import type { Failure } from '@/lib/model/failure';
import { followedRange, rangeOf, rangeParams } from '@/lib/model/monitoring/time-range';
import type { Cutover } from '@/lib/model/moves/api';
import type { PipelineTable } from '@/lib/model/pipelines/api';
import type { SupportView } from '@/lib/model/support/api';
import { selectLogs } from '@/lib/store/monitoring/logs';
import type { Store } from '@/lib/store/store';
import manifest from '@/package.json';
import { listSharedIncidents } from '../incidents/read-incidents';
import { readHistory } from '../monitoring/read-history';
import { toLogEntry } from '../monitoring/read-logs';
import { readWorkload } from '../monitoring/read-workload';
import { describeCutover } from '../moves/describe-cutover';
import { observePipeline } from '../pipelines/observe-pipeline';
import { listActivity, summarizePipeline } from '../pipelines/read-pipelines';
import { readTablePage } from '../tables/list-tables';

const LOG_ENTRIES = 200;

/** A failure's message may quote rows and addresses, so its summary takes that place. */
function allowedOfFailure(failure: Failure | null): Failure | null {
  if (!failure) return null;
  const { code, summary, hint, column, step, since, attempts, nextRetryAt } = failure;
  return { code, summary, message: summary, hint, column, step, since, attempts, nextRetryAt };
}

function allowedOfCutover(cutover: Cutover | null): SupportView['pipeline']['cutover'] {
  if (!cutover) return null;
  const { state, steps, writesPausedMs, freezeSource, error } = cutover;
  const cause = error && { code: error.code, summary: error.summary, message: error.summary, hint: error.hint };
  return { state, steps, writesPausedMs, freezeSource, error: cause };
}

export function allowedOfTable(table: PipelineTable): PipelineTable {
  const { schema, name, state, isPaused, slot, inserts, updates, deletes, lastChangeAt, sizeBytes } = table;
  const { inInitialSync, copy, needsCopy, isRepairable, lastRepair, loadStarts, snapshotSince } = table;
  return {
    ...{ schema, name, state, isPaused, slot, inserts, updates, deletes, lastChangeAt, sizeBytes },
    ...{ inInitialSync, copy, needsCopy, isRepairable, lastRepair, loadStarts, snapshotSince },
    error: allowedOfFailure(table.error),
    // These are only names, which a failure's summary may give too.
    rules: table.rules,
  };
}

/** Without a query, it is the file to download: a day of history, with the latest of the log and of activity. */
export async function readSupportBundle(store: Store, pipelineId: string, query?: SupportQuery): Promise<SupportView> {
  const range = query && rangeOf(query);
  const during = rangeParams(followedRange(range));
  const charted = range ?? (query ? '1h' : '24h');
  const observed = await observePipeline(store, pipelineId);
  const [pipeline, { tables, total }, history, workload, incidents, logs, activity] = await Promise.all([
    summarizePipeline(store, observed),
    readTablePage(store, observed, query ?? {}),
    readHistory(store, pipelineId, charted),
    readWorkload(store, pipelineId, charted),
    listSharedIncidents(store, pipelineId, during),
    selectLogs(store.db, { pipeline: pipelineId, ...during }, LOG_ENTRIES),
    listActivity(store, pipelineId, during),
  ]);
  const { id, name, state, publication, slot, caughtUp, findings, tableCounts, observedAt, settings } = pipeline;
  return {
    tailraceVersion: manifest.version,
    generatedAt: new Date().toISOString(),
    expiresAt: null,
    pipeline: {
      ...{ id, name, state, publication, slot, caughtUp, findings, tableCounts, observedAt, settings },
      error: allowedOfFailure(pipeline.error),
      purpose: pipeline.purpose,
      cutover: allowedOfCutover(describeCutover(observed.pipeline, observed.observation.source)),
      repairingCount: pipeline.repairingCount,
      cascade: pipeline.cascade,
      walBudget: pipeline.walBudget,
      destinationType: pipeline.destination.type,
      sourceServerVersion: observed.observation.reading?.serverVersion ?? null,
    },
    tables: tables.map(allowedOfTable),
    matchingTables: total,
    history,
    workload,
    incidents,
    logs: logs.entries.map((row) => toLogEntry(row, 'summary')),
    activity: activity.entries.map((entry) => ({
      id: entry.id,
      at: entry.at,
      kind: entry.kind,
      message: entry.message,
      tables: entry.tables,
      ...askedByAnyone(entry),
    })),
  };
}
