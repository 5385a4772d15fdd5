'use client';

import { SearchX, Table2 } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { useEffect, type ReactNode } from 'react';
import { TABLES_PER_PAGE, TABLES_VIEW } from '@/components/pipelines/detail/pipeline-view';
import { Section } from '@/components/shell/page-layout';
import { TABLES_ANCHOR } from '@/components/shell/paths';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { EmptyState } from '@/components/ui/empty-state';
import { SearchInput } from '@/components/ui/input';
import { Pagination } from '@/components/ui/pagination';
import { Select } from '@/components/ui/select';
import { Skeleton } from '@/components/ui/skeleton';
import { formatCount, formatCountOf } from '@/lib/model/format';
import type { TablePage } from '@/lib/model/pipelines/api';
import { TABLE_STATE_LABELS } from '@/lib/model/state-labels';
import { TABLE_STATES, type PipelineState, type TableState } from '@/lib/model/states';
import { countTables, describeCounts } from './table-counts';
import { TableList, type TableListProps } from './table-list';

interface TablesSectionProps extends Pick<TableListProps, 'actionsFor' | 'cureFor'> {
  /** The tables that match the URL's filter; undefined until first read. */
  page: TablePage | undefined;
  counts: Record<TableState, number>;
  repairingCount: number;
  pipelineState: PipelineState;
  /** Buttons for all tables. */
  actions?: ReactNode;
}

export function TablesSection(props: TablesSectionProps): ReactNode {
  const { page, counts, repairingCount, pipelineState, actions, actionsFor, cureFor } = props;
  const [view, setView] = useQueryStates(TABLES_VIEW);

  const tableCount = countTables(counts);

  // Tables leave a filter as their states change, and can leave the last page empty.
  const lastPage = page?.tables.length === 0 ? Math.max(Math.ceil(page.total / TABLES_PER_PAGE), 1) : Infinity;
  useEffect(() => {
    if (view.page > lastPage) void setView({ page: lastPage });
  }, [view.page, lastPage, setView]);

  const stateOptions = TABLE_STATES.map((state) => ({
    value: state,
    label: state === 'copying' && repairingCount > 0 ? 'Copying or repairing' : TABLE_STATE_LABELS[state].label,
    detail: formatCount(counts[state]),
  }));

  function body(): ReactNode {
    if (!page) return <Skeleton className="m-4 h-24" />;
    if (page.tables.length > 0) return <TableList tables={page.tables} {...{ pipelineState, actionsFor, cureFor }} />;
    if (tableCount === 0) {
      return (
        <EmptyState icon={<Table2 />} title="No tables yet">
          The publication’s tables appear here once the pipeline has started and read it.
        </EmptyState>
      );
    }
    return (
      <EmptyState
        icon={<SearchX />}
        title={
          view.state && counts[view.state] === 0
            ? `No table is in the state ${TABLE_STATE_LABELS[view.state].label}`
            : 'No table matches'
        }
        action={<Button onClick={() => void setView(null)}>Clear filters</Button>}
      >
        The filters hide {formatCountOf(tableCount, 'table')}.
      </EmptyState>
    );
  }

  return (
    <div id={TABLES_ANCHOR} tabIndex={-1} className="@container mt-2 scroll-mt-4 outline-none">
      <Section
        title={
          <>
            Tables
            <span className="text-faint ml-2.5 text-sm font-normal tracking-normal">
              {' '}
              {describeCounts(counts, repairingCount)}
              {(pipelineState === 'stopped' || pipelineState === 'failed') &&
                tableCount > 0 &&
                ' · not replicating now'}
            </span>
          </>
        }
        actions={
          <>
            <SearchInput
              label="Search tables"
              className="max-sm:w-auto max-sm:flex-1 max-sm:basis-40 sm:w-52"
              value={view.search}
              onValueChange={(search) => void setView({ search, page: 1 })}
            />
            <Select
              aria-label="Table state"
              className="w-32"
              value={view.state ?? 'all'}
              onValueChange={(state) => void setView({ state: state === 'all' ? null : state, page: 1 })}
              options={[{ value: 'all', label: 'All states', detail: formatCount(tableCount) }, ...stateOptions]}
            />
            {actions}
          </>
        }
      >
        <Card>
          {body()}
          <Pagination
            page={view.page}
            pageSize={TABLES_PER_PAGE}
            total={page?.total ?? 0}
            onPageChange={(next) => {
              void setView({ page: next });
              document.getElementById(TABLES_ANCHOR)?.scrollIntoView();
            }}
          />
        </Card>
      </Section>
    </div>
  );
}
