'use client';

import { useQuery } from '@tanstack/react-query';
import { CircleCheck, SearchX, Table2 } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { useEffect, useState, type ReactNode } from 'react';
import { Page, PageHeader } from '@/components/shell/page-layout';
import { PIPELINES_PATH } from '@/components/shell/paths';
import { StaleNotice } from '@/components/status/stale-notice';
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
import { formatCountOf } from '@/lib/model/format';
import { INGEST_FILTER, ingestQuery, INGESTS_PER_PAGE } from './ingest-filter';
import { IngestHead, IngestRow } from './ingest-row';

const HEALTH_COMMAND = `npx tailrace sql "SELECT stream_name, table_name, state, has_worker, last_error FROM cdc_ingests
  WHERE state = 'error' OR (state = 'enabled' AND (NOT has_worker OR last_error IS NOT NULL))"`;

function NoIngests(props: { unhealthy: boolean; searched: boolean; onClearSearch: () => void }): ReactNode {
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
  if (props.unhealthy) {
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
  const { unhealthy, search, page } = filter;
  const query = useQuery(ingestsQuery(ingestQuery(filter)));
  const { ingests = [], total = 0 } = query.data ?? {};
  const isAnswered = query.data !== undefined && !query.isPlaceholderData;

  // An empty answer is explained by its own filter, not by one whose answer is still on its way.
  const [answered, setAnswered] = useState({ unhealthy, search });
  if (isAnswered && (answered.unhealthy !== unhealthy || answered.search !== search))
    setAnswered({ unhealthy, search });

  // Tables leave the filter as they recover, and can leave the last page empty.
  const lastPage = isAnswered ? Math.max(Math.ceil(total / INGESTS_PER_PAGE), 1) : Infinity;
  useEffect(() => {
    if (page > lastPage) void setFilter({ page: lastPage });
  }, [page, lastPage, setFilter]);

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
            value={unhealthy ? 'unhealthy' : 'all'}
            onValueChange={(chosen) => void setFilter({ unhealthy: chosen === 'unhealthy', page: null })}
            options={[
              { value: 'all', label: 'All' },
              { value: 'unhealthy', label: 'Unhealthy' },
            ]}
          />
          <p className="text-faint ml-auto text-xs">{total > 0 && formatCountOf(total, 'table')}</p>
        </div>
        <Card className="empty:hidden">
          {query.data && total === 0 && (
            <NoIngests
              unhealthy={answered.unhealthy}
              searched={answered.search.trim() !== ''}
              onClearSearch={() => void setFilter({ search: null })}
            />
          )}
          {ingests.length > 0 && (
            <Table label="Ingests">
              <IngestHead />
              <tbody>
                {ingests.map((ingest) => (
                  <IngestRow
                    key={JSON.stringify([ingest.pipeline_id, ingest.schema_name, ingest.table_name])}
                    ingest={ingest}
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
      </div>
      <Disclosure summary="Check health from a script">
        <CodeBlock code={HEALTH_COMMAND} copyLabel="Copy command" />
      </Disclosure>
    </Page>
  );
}
