import type { EngineEvent, Report, TableReport } from '@/lib/engine/contract/report';
import type { Failure } from '@/lib/model/failure';
import type { RunningLoad } from '@/lib/model/tables/load';

export function tableReport(oid: number, more: Partial<TableReport> = {}): TableReport {
  const counts = { generation: 0, incidentCount: 0, inserts: 0, updates: 0, deletes: 0, applyCount: 0 };
  const unset = { failure: null, slot: null, copy: null, lastCopy: null, sizeBytes: null, lastCommitAt: null };
  return {
    oid,
    schema: 'public',
    name: `table_${oid}`,
    state: 'live',
    phase: 'streaming',
    ...counts,
    ...unset,
    ...{ loadStarts: 0, snapshotSince: null, isRepairable: true, lastRepair: null },
    ...more,
  };
}

export function runningLoad(more: Partial<RunningLoad> = {}): RunningLoad {
  const figures = { rowsCopied: 250, rowsEstimated: 1000, bytesCopied: 2048, differences: null };
  return {
    method: 'copy',
    step: 'reading',
    resumes: 'anywhere',
    startedAt: '2027-01-01T00:00:00.000Z',
    ...figures,
    ...more,
  };
}

export function report(more: Partial<Report> = {}): Report {
  const nothingNew = { rowsApplied: 0, tables: [], publishedOids: null, events: [] };
  return { state: 'running', failure: null, incidentCount: 0, stream: null, ...nothingNew, ...more };
}

export function event(message: string, more: Partial<EngineEvent> = {}): EngineEvent {
  return {
    at: new Date().toISOString(),
    level: 'info',
    code: 'test',
    table: null,
    summary: 'A summary.',
    message,
    notable: false,
    ...more,
  };
}

export function failure(message: string, more: Partial<Failure> = {}): Failure {
  const now = new Date().toISOString();
  return {
    code: 'test',
    summary: 'A summary.',
    message,
    step: 'ingestion',
    since: now,
    attempts: 1,
    nextRetryAt: now,
    ...more,
  };
}
