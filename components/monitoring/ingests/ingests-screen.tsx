'use client';

import { useQuery, useQueryClient } from '@tanstack/react-query';
import { CircleCheck, CirclePlay, SearchX, Table2 } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { useEffect, useState, type ReactNode } from 'react';
import { Page, PageHeader } from '@/components/shell/page-layout';
import { PIPELINES_PATH } from '@/components/shell/paths';
import { StaleNotice } from '@/components/status/stale-notice';
import { SelectionArea } from '@/components/tables/selection/selection-area';
import type { SelectedTable } from '@/components/tables/selection/use-selection';
import { Button, ButtonLink } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { Code, CodeBlock } from '@/components/ui/code';
import { Disclosure } from '@/components/ui/details';
import { EmptyState } from '@/components/ui/empty-state';
import { SearchInput } from '@/components/ui/input';
import { Pagination } from '@/components/ui/pagination';
import { Segmented } from '@/components/ui/radio-group';
import { Table } from '@/components/ui/table';
import { ingestsQuery } from '@/lib/client/monitoring';
import { MAX_TABLES } from '@/lib/model/api/requests';
import { formatCountOf } from '@/lib/model/format';
import type { Ingest } from '@/lib/model/monitoring/ingests-api';
import { INGEST_FILTER, ingestQuery, INGESTS_PER_PAGE } from './ingest-filter';
import { IngestHead, IngestRow } from './ingest-row';

const HEALTH_COMMAND = `npx tailrace sql "SELECT stream_name, table_name, state, has_worker, last_error FROM cdc_ingests
  WHERE state = 'error' OR (state = 'enabled' AND (NOT has_worker OR last_error IS NOT NULL))"`;

type Health = 'all' | 'unhealthy' | 'paused';

function selectable(ingest: Ingest): SelectedTable {
  return {
    pipelineId: ingest.pipeline_id,
    pipelineName: ingest.stream_name,
    schema: ingest.source_schema_name,
    name: ingest.source_table_name,
    isPaused: ingest.is_paused,
  };
}

function NoIngests(props: { health: Health; searched: boolean; onClearSearch: () => void }): ReactNode {
  if (props.searched) {
    return (
      <EmptyState
        icon={<SearchX />}
        title="No tables match"
        className="py-20"
        action={<Button onClick={props.onClearSearch}>Clear search</Button>}
      >
        The search looks at the names of tables, pipelines and sources.
      </EmptyState>
    );
  }
  if (props.health === 'paused') {
    return (
      <EmptyState icon={<CirclePlay />} title="No table is paused" className="py-20">
        This lists the tables that someone has paused, and those of stopped pipelines.
      </EmptyState>
    );
  }
  if (props.health === 'unhealthy') {
    return (
      <EmptyState icon={<CircleCheck />} title="No table is unhealthy" className="py-20">
        None has stopped with an error, and every enabled table has a worker and no open failure.
      </EmptyState>
    );
  }
  return (
    <EmptyState
      icon={<Table2 />}
      title="No tables are ingested yet"
      className="py-20"
      action={<ButtonLink href={PIPELINES_PATH}>Go to Replication</ButtonLink>}
    >
      Each table of each pipeline gets a row here.
    </EmptyState>
  );
}

export function IngestsScreen(): ReactNode {
  const [filter, setFilter] = useQueryStates(INGEST_FILTER);
  const { unhealthy, paused, search, page } = filter;
  const health: Health = unhealthy ? 'unhealthy' : paused ? 'paused' : 'all';
  const query = useQuery(ingestsQuery(ingestQuery(filter)));
  const { ingests = [], total = 0 } = query.data ?? {};
  const isAnswered = query.data !== undefined && !query.isPlaceholderData;

  // An empty answer is explained by its own filter, not by one whose answer is still on its way.
  const [answered, setAnswered] = useState({ health, search });
  if (isAnswered && (answered.health !== health || answered.search !== search)) setAnswered({ health, search });

  // Tables leave the filter as they recover, and can leave the last page empty.
  const lastPage = isAnswered ? Math.max(Math.ceil(total / INGESTS_PER_PAGE), 1) : Infinity;
  useEffect(() => {
    if (page > lastPage) void setFilter({ page: lastPage });
  }, [page, lastPage, setFilter]);

  const client = useQueryClient();
  async function readMatching(): Promise<SelectedTable[]> {
    const all = ingestsQuery({ ...ingestQuery(filter), offset: 0, limit: MAX_TABLES });
    return (await client.query({ ...all, gcTime: 0 })).ingests.map(selectable);
  }

  return (
    <Page>
      <PageHeader
        title="Ingests"
        description={
          <>
            Every table of every pipeline, as the <Code className="text-muted">cdc_ingests</Code> view reports it.
          </>
        }
      />
      <StaleNotice query={query} />
      <div className="grid grid-cols-1 gap-3">
        <div className="flex flex-wrap items-center gap-2">
          <SearchInput
            label="Search tables and pipelines"
            value={search}
            onValueChange={(text) => void setFilter({ search: text, page: null })}
            className="sm:w-72"
          />
          <Segmented
            label="Health"
            value={health}
            onValueChange={(chosen) =>
              void setFilter({ unhealthy: chosen === 'unhealthy', paused: chosen === 'paused', page: null })
            }
            options={[
              { value: 'all', label: 'All' },
              { value: 'unhealthy', label: 'Unhealthy' },
              { value: 'paused', label: 'Paused' },
            ]}
          />
          <p className="text-faint ml-auto text-xs">{total > 0 && formatCountOf(total, 'table')}</p>
        </div>
        <SelectionArea
          shown={ingests.map(selectable)}
          filter={`${health} ${search.trim()}`}
          {...{ total, readMatching }}
        >
          <Card className="empty:hidden">
            {query.data && total === 0 && (
              <NoIngests
                health={answered.health}
                searched={answered.search.trim() !== ''}
                onClearSearch={() => void setFilter({ search: null })}
              />
            )}
            {ingests.length > 0 && (
              <Table label="Ingests">
                <IngestHead />
                <tbody>
                  {ingests.map((ingest, index) => (
                    <IngestRow
                      key={JSON.stringify([ingest.pipeline_id, ingest.schema_name, ingest.table_name])}
                      ingest={ingest}
                      index={index}
                    />
                  ))}
                </tbody>
              </Table>
            )}
            <Pagination
              page={page}
              pageSize={INGESTS_PER_PAGE}
              total={total}
              onPageChange={(to) => void setFilter({ page: to })}
            />
          </Card>
        </SelectionArea>
      </div>
      <Disclosure summary="Check health from a script">
        <CodeBlock code={HEALTH_COMMAND} copyLabel="Copy command" />
      </Disclosure>
    </Page>
  );
}
