import { driverOf } from '@/lib/destinations/registry';
import { followedRange, rangeOf, rangeParams } from '@/lib/model/monitoring/time-range';
import type { PipelineTable } from '@/lib/model/pipelines/api';
import { nameAtDestination } from '@/lib/model/pipelines/destinations-api';
import { DELETED_AT, deliveredNames } from '@/lib/model/rules/delivered-shape';
import type { SlotUse, TableAbsence, TableDetail, TableDetailQuery, TableOverview } from '@/lib/model/tables/api';
import type { TableName } from '@/lib/model/tables/table-name';
import type { Wording } from '@/lib/store/monitoring/logs';
import type { Store } from '@/lib/store/store';
import {
  findRenamed,
  selectPastVerdicts,
  selectSimilar,
  selectSlotSharers,
  selectTableLogs,
} from '@/lib/store/tables/one-table';
import { findTable, type ListedTable } from '@/lib/store/tables/tables';
import { toLogEntry } from '../monitoring/read-logs';
import { observePipeline, type PipelineObservation } from '../pipelines/observe-pipeline';
import { mainSlot } from '../pipelines/summarize-pipelines';
import { describeTables } from './describe-tables';

const LOG_ENTRIES = 25;
const SCHEMA_CHANGES = { codes: ['schema_changed', 'copy_needed', 'table_added', 'table_removed'], limit: 5 };

async function explainAbsence({ db }: Store, pipeline: string, table: TableName): Promise<TableAbsence> {
  const [renamed, [left]] = await Promise.all([
    findRenamed(db, pipeline, table),
    selectTableLogs(db, table, { pipeline, codes: ['table_removed'], limit: 1 }),
  ]);
  // Several tables may have had the name in turn, and a link most likely means the last.
  if (renamed && !(left && left.at > renamed.at))
    return { reason: 'renamed', ...renamed, at: renamed.at.toISOString() };
  if (left) return { reason: 'left', at: left.at.toISOString() };
  return { reason: 'unknown', similar: await selectSimilar(db, pipeline, table) };
}

async function readSlotUse(
  { db }: Store,
  { pipeline, observation }: PipelineObservation,
  record: ListedTable,
  { slot }: PipelineTable,
): Promise<SlotUse | null> {
  if (slot) return { kind: 'table_sync', slot, ...(await selectSlotSharers(db, record)) };
  if (record.slot || record.phase !== 'streaming' || record.restartPending) return null;
  return { kind: 'main', slot: mainSlot(pipeline, observation), ...(await selectSlotSharers(db, record)) };
}

export async function readTableOverview(
  store: Store,
  observed: PipelineObservation,
  query: TableDetailQuery,
  wording: Wording,
): Promise<{ overview: TableOverview; record?: ListedTable }> {
  const [pipeline, name] = [observed.pipeline.id, { schema: query.schema, name: query.name }];
  const record = await findTable(store.db, pipeline, name);
  const [table = null] = describeTables(observed, record ? [record] : []);
  const during = rangeParams(followedRange(rangeOf(query)));
  const [absence, slotUse, schemaChanges, logs] = await Promise.all([
    record ? null : explainAbsence(store, pipeline, name),
    record && table ? readSlotUse(store, observed, record, table) : null,
    selectTableLogs(store.db, record ?? name, { pipeline, ...SCHEMA_CHANGES }),
    selectTableLogs(store.db, record ?? name, { pipeline, ...during, limit: LOG_ENTRIES }),
  ]);
  const overview = {
    ...{ table, absence, slotUse, differs: record?.differs ?? false },
    schemaChanges: schemaChanges.map((row) => toLogEntry(row, wording)),
    logs: logs.map((row) => toLogEntry(row, wording)),
  };
  return { overview, record };
}

/** Connects to no destination, so that one which is down cannot hold it up. */
export async function readTableDetail(store: Store, id: string, query: TableDetailQuery): Promise<TableDetail> {
  const observed = await observePipeline(store, id);
  const { overview, record } = await readTableOverview(store, observed, query, 'message');
  const { destination } = observed.pipeline;
  const [placed, history] = deliveredNames(record ?? query);
  const destinationName = nameAtDestination(destination, placed);
  const onlyLive = record?.rules?.keep === 'deleted' ? ` where ${DELETED_AT.name} is null` : '';
  const { settings, purpose } = observed.pipeline;
  const carriesIndexes = settings.carryIndexes && destination.type === 'postgres' && purpose !== 'move';
  const quoted = driverOf(destination).quoteTable?.(destinationName);
  return {
    ...overview,
    verifications: record ? await selectPastVerdicts(store.db, record) : [],
    indexes: carriesIndexes ? (record?.indexes ?? null) : null,
    destinationName,
    ...(history && { historyName: nameAtDestination(destination, history) }),
    query: quoted ? `select * from ${quoted}${onlyLive} limit 100;` : null,
  };
}
