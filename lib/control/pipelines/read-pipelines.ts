import { askedBy } from '@/lib/model/access/actor';
import type { ActivityQuery } from '@/lib/model/api/queries';
import { activityEntrySchema, type ActivityEntry, type Page } from '@/lib/model/monitoring/logs-api';
import type { Pipeline, PipelineSummary } from '@/lib/model/pipelines/api';
import { splitAtTables } from '@/lib/model/tables/table-list';
import { selectActivity } from '@/lib/store/pipelines/activity';
import { findPipeline, selectPipelines } from '@/lib/store/pipelines/pipelines';
import { selectRules } from '@/lib/store/rules/rules';
import { countPipelinesBySource, selectSources } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { selectTablesIn } from '@/lib/store/tables/named-tables';
import { selectTables } from '@/lib/store/tables/tables';
import { found } from '../control-error';
import { FOR_A_LIST } from '../monitoring/live-readings';
import { observeSources } from '../monitoring/observe-sources';
import { describeTables } from '../tables/describe-tables';
import { toAnswer } from '../to-answer';
import { observePipeline, type PipelineObservation } from './observe-pipeline';
import { summarizePipelines } from './summarize-pipelines';

export async function readPipeline(store: Store, id: string): Promise<Pipeline> {
  const observed = await observePipeline(store, id);
  const [[summary], records, rules] = await Promise.all([
    summarizePipelines(store, [observed.pipeline], [observed.observation]),
    selectTables(store.db, id),
    selectRules(store.db, id),
  ]);
  return { ...found(summary, 'pipeline'), rules, tables: describeTables(observed, records) };
}

export async function summarizePipeline(
  store: Store,
  { pipeline, observation }: PipelineObservation,
): Promise<PipelineSummary> {
  const [summary] = await summarizePipelines(store, [pipeline], [observation]);
  return found(summary, 'pipeline');
}

export async function readPipelineSummary(store: Store, id: string): Promise<PipelineSummary> {
  return summarizePipeline(store, await observePipeline(store, id));
}

export async function listPipelines(store: Store): Promise<PipelineSummary[]> {
  const [sources, inUse] = await Promise.all([selectSources(store.db), countPipelinesBySource(store.db)]);
  const observations = await observeSources(
    store,
    sources.filter(({ id }) => inUse.has(id)),
    FOR_A_LIST,
  );
  return summarizePipelines(store, await selectPipelines(store.db), observations);
}

export async function listActivity(
  store: Store,
  pipelineId: string,
  query?: ActivityQuery,
): Promise<Page<ActivityEntry>> {
  found(await findPipeline(store.db, pipelineId), 'pipeline');
  const { entries, nextCursor } = await selectActivity(store.db, pipelineId, query);
  const candidates = await selectTablesIn(
    store.db,
    pipelineId,
    entries.map(({ summary }) => summary),
  );
  const described = entries.map((row) => {
    const tables = new Set(splitAtTables(row.summary, candidates).filter((part) => typeof part !== 'string'));
    return toAnswer(activityEntrySchema, { ...row, ...askedBy(row.actor), message: row.summary, tables: [...tables] });
  });
  return { entries: described, nextCursor };
}
