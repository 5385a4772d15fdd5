import {
  infiniteQueryOptions,
  keepPreviousData,
  queryOptions,
  type DataTag,
  type InfiniteData,
  type UseInfiniteQueryOptions,
  type UseQueryOptions,
} from '@tanstack/react-query';
import type { IngestPageQuery } from '@/lib/model/api/queries';
import type { PreflightRequest } from '@/lib/model/api/requests';
import type { ReplicaHistory, SourceReplication } from '@/lib/model/monitoring/api';
import type { History, HistoryRange } from '@/lib/model/monitoring/history-api';
import type { IngestPage } from '@/lib/model/monitoring/ingests-api';
import type { ActivityEntry, LogEntry, Page } from '@/lib/model/monitoring/logs-api';
import type { Attention, PipelineSummary, RestartEstimate, RestartScope, TablePage } from '@/lib/model/pipelines/api';
import type { PublicationDefinition, SourceColumn } from '@/lib/model/publications/api';
import type { Sample } from '@/lib/model/sample/api';
import type { Preflight, Publication, Source, SourceTable } from '@/lib/model/sources/api';
import type { LogLevel, TableState } from '@/lib/model/states';
import type { Shares, SupportView } from '@/lib/model/support/api';
import type { TableName } from '@/lib/model/tables/table-name';
import type { ApiError } from './api-error';
import { apiUrl, read, send, type SearchValues } from './request';

const REFRESH_MS = 2000;
const SLOW_REFRESH_MS = 15_000;

type Key = [url: string];
export type ApiQuery<Data> = UseQueryOptions<Data, ApiError, Data, Key> & { queryKey: DataTag<Key, Data, ApiError> };

type Pages<Entry> = InfiniteData<Page<Entry>>;
export type PagedQuery<Entry> = UseInfiniteQueryOptions<Page<Entry>, ApiError, Pages<Entry>, Key, string | null> & {
  queryKey: DataTag<Key, Pages<Entry>, ApiError>;
};

/** Read when first shown, and again when the window regains focus or something was changed. */
export function once<Data>(url: string): ApiQuery<Data> {
  return queryOptions({ queryKey: [url] as Key, queryFn: ({ signal }) => read<Data>(url, signal) });
}

/** Polled. While a new filter's answer is on its way, the previous one stays on the screen. */
export function live<Data>(url: string, refetchInterval = REFRESH_MS): ApiQuery<Data> {
  return { ...once<Data>(url), refetchInterval, placeholderData: keepPreviousData };
}

/** A question too long for a URL. It changes nothing, and its answer is forgotten as soon as it leaves the screen. */
function posted<Data>(url: string, body: object): ApiQuery<Data> {
  const queryKey: Key = [`${url} ${JSON.stringify(body)}`];
  return queryOptions({ queryKey, queryFn: () => send<Data>('POST', url, body), gcTime: 0 });
}

function paged<Entry>(segments: string[], search: SearchValues = {}): PagedQuery<Entry> {
  return infiniteQueryOptions({
    queryKey: [apiUrl(segments, search)] as Key,
    queryFn: ({ pageParam, signal }) => read<Page<Entry>>(apiUrl(segments, { ...search, cursor: pageParam }), signal),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.nextCursor,
    // A refresh reads every loaded page again, so it slows down as more are loaded.
    refetchInterval: (query) => REFRESH_MS * (query.state.data?.pages.length ?? 1),
    placeholderData: keepPreviousData,
  });
}

function historyRefreshMs(range: HistoryRange): number {
  return range === '15m' ? REFRESH_MS : SLOW_REFRESH_MS;
}

export function attentionQuery(): ApiQuery<Attention> {
  return live(apiUrl(['attention']));
}

export function sourcesQuery(): ApiQuery<Source[]> {
  return live(apiUrl(['sources']));
}

export function sourceTablesQuery(sourceId: string): ApiQuery<SourceTable[]> {
  return once(apiUrl(['sources', sourceId, 'tables']));
}

export function publicationsQuery(sourceId: string): ApiQuery<Publication[]> {
  return once(apiUrl(['sources', sourceId, 'publications']));
}

export function replicationQuery(): ApiQuery<SourceReplication[]> {
  return live(apiUrl(['replication']));
}

export function sourceReplicationQuery(sourceId: string, { tables = false } = {}): ApiQuery<SourceReplication> {
  return live(apiUrl(['sources', sourceId, 'replication'], { tables: String(tables) }));
}

export function slotHistoryQuery(sourceId: string, name: string, range: HistoryRange): ApiQuery<History> {
  return live(apiUrl(['sources', sourceId, 'slots', name, 'history'], { range }), historyRefreshMs(range));
}

export function replicaHistoryQuery(sourceId: string, id: string, range: HistoryRange): ApiQuery<ReplicaHistory> {
  return live(apiUrl(['sources', sourceId, 'replicas', id, 'history'], { range }), historyRefreshMs(range));
}

/** Forgotten when its form closes, so that an edit never starts from an old reading. */
export function publicationDefinitionQuery(sourceId: string, name: string): ApiQuery<PublicationDefinition> {
  return { ...once<PublicationDefinition>(apiUrl(['sources', sourceId, 'publications', name])), gcTime: 0 };
}

export function sourceColumnsQuery(sourceId: string, { schema, name }: TableName): ApiQuery<SourceColumn[]> {
  return once(apiUrl(['sources', sourceId, 'columns'], { schema, table: name }));
}

export function pipelinesQuery(): ApiQuery<PipelineSummary[]> {
  return live(apiUrl(['pipelines']));
}

export function pipelineSummaryQuery(pipelineId: string): ApiQuery<PipelineSummary> {
  return live(apiUrl(['pipelines', pipelineId, 'summary']));
}

export interface TableFilter {
  search?: string;
  state?: TableState | null;
  offset?: number;
  limit?: number;
}

export function pipelineTablesQuery(pipelineId: string, filter: TableFilter = {}): ApiQuery<TablePage> {
  const { search, state, offset = 0, limit } = filter;
  return live(apiUrl(['pipelines', pipelineId, 'tables'], { search: search?.trim(), state, offset, limit }));
}

export function historyQuery(pipelineId: string, range: HistoryRange): ApiQuery<History> {
  return live(apiUrl(['pipelines', pipelineId, 'history'], { range }), historyRefreshMs(range));
}

export function activityQuery(pipelineId: string): PagedQuery<ActivityEntry> {
  return paged(['pipelines', pipelineId, 'activity']);
}

export function restartEstimateQuery(pipelineId: string, scope: RestartScope): ApiQuery<RestartEstimate> {
  return posted(apiUrl(['pipelines', pipelineId, 'tables', 'restart-estimate']), scope);
}

export function preflightQuery(request: PreflightRequest): ApiQuery<Preflight> {
  return posted(apiUrl(['preflight']), request);
}

export function sharesQuery(pipelineId: string): ApiQuery<Shares> {
  return once(apiUrl(['pipelines', pipelineId, 'shares']));
}

export function supportBundleUrl(pipelineId: string): string {
  return apiUrl(['pipelines', pipelineId, 'support-bundle']);
}

export function supportQuery(secret: string, range: HistoryRange, tables: TableFilter): ApiQuery<SupportView> {
  return live(apiUrl(['support', secret], { range, ...tables }), 5000);
}

/** An empty text or list filters nothing out. */
export interface LogFilter {
  pipeline: string;
  /** As `schema.name`. */
  table: string;
  level: LogLevel[];
  range: HistoryRange;
  search: string;
}

function logSearch({ pipeline, table, level, range, search }: LogFilter): SearchValues {
  return { pipeline, table: table.trim(), level: level.join(','), range, search: search.trim() };
}

export function logsQuery(filter: LogFilter): PagedQuery<LogEntry> {
  return paged(['logs'], logSearch(filter));
}

export function logsDownloadUrl(filter: LogFilter): string {
  return apiUrl(['logs', 'download'], logSearch(filter));
}

export function ingestsQuery(filter: IngestPageQuery): ApiQuery<IngestPage> {
  return live(apiUrl(['cdc-ingests', 'page'], filter));
}

export function sampleQuery(): ApiQuery<Sample> {
  return live(apiUrl(['sample']));
}
