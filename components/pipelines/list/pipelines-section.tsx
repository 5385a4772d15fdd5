import { ArrowDownWideNarrow, ArrowUpNarrowWide, Plus, SearchX } from 'lucide-react';
import { parseAsString, useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { newPipelinePath } from '@/components/shell/paths';
import { parseAsChoice } from '@/components/shell/url-text';
import { Button, ButtonLink, IconButton } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { EmptyState } from '@/components/ui/empty-state';
import { SearchInput } from '@/components/ui/input';
import { Select } from '@/components/ui/select';
import { HeadCell, SortableHeadCell, Table, TableHead } from '@/components/ui/table';
import { useFirstPaint } from '@/components/ui/use-hydrated';
import { useRoleReason } from '@/lib/client/actor';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { arrangePipelines, SORT_COLUMNS, sortedBy, type ListView, type SortColumn } from './pipeline-order';
import { PipelineRow } from './pipeline-row';

const LIST_VIEW = {
  search: parseAsString.withDefault(''),
  sort: parseAsChoice(SORT_COLUMNS).withDefault('name'),
  direction: parseAsChoice(['ascending', 'descending']).withDefault('ascending'),
};

const ROWS_IN_FIRST_PAINT = 20;

const HEADS: Record<SortColumn, { label: string; width?: string }> = {
  name: { label: 'Name' },
  source: { label: 'Source', width: 'w-[13%]' },
  destination: { label: 'Destination', width: 'w-[16%]' },
  status: { label: 'Status', width: 'w-29' },
  errors: { label: 'Table errors', width: 'w-27' },
  lag: { label: 'Lag', width: 'w-[18%]' },
  publication: { label: 'Publication', width: 'w-[11%]' },
};

const SORT_OPTIONS = SORT_COLUMNS.map((value) => ({ value, label: `Sort by ${HEADS[value].label.toLowerCase()}` }));

/** In place of the columns' heads, where the list is too narrow for columns. */
function NarrowSort({ view, onSort }: { view: ListView; onSort: (column: SortColumn) => void }): ReactNode {
  const isAscending = view.direction === 'ascending';
  return (
    <div className="bg-sunken flex items-center gap-2 border-b px-4 py-2 @4xl:hidden">
      <Select
        aria-label="Sort"
        className="h-7 w-44 text-xs"
        options={SORT_OPTIONS}
        value={view.sort}
        onValueChange={onSort}
      />
      <IconButton
        label={isAscending ? 'Sort descending' : 'Sort ascending'}
        variant="default"
        size="sm"
        icon={isAscending ? <ArrowUpNarrowWide /> : <ArrowDownWideNarrow />}
        onClick={() => onSort(view.sort)}
      />
    </div>
  );
}

export function PipelinesSection({ pipelines }: { pipelines: PipelineSummary[] }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const [view, setView] = useQueryStates(LIST_VIEW);
  const shown = useFirstPaint(arrangePipelines(pipelines, view), ROWS_IN_FIRST_PAINT);
  const sortBy = (column: SortColumn): void => void setView(sortedBy(column, view));
  return (
    <Section
      title="Pipelines"
      actions={
        <>
          <SearchInput
            label="Search pipelines"
            className="max-sm:w-auto max-sm:flex-1"
            value={view.search}
            onValueChange={(search) => void setView({ search })}
          />
          <ButtonLink variant="primary" icon={<Plus />} href={newPipelinePath()} disabledReason={needsAdmin}>
            New pipeline
          </ButtonLink>
        </>
      }
    >
      <Card className="@container">
        {shown.length > 1 && <NarrowSort view={view} onSort={sortBy} />}
        {shown.length === 0 ? (
          <EmptyState
            icon={<SearchX />}
            title="No pipeline matches"
            action={<Button onClick={() => void setView({ search: '' })}>Clear search</Button>}
          >
            Search by name, ID, source, destination or publication.
          </EmptyState>
        ) : (
          <Table label="Pipelines" className="table-fixed @max-4xl:block">
            <TableHead className="@max-4xl:hidden">
              {SORT_COLUMNS.map((column) => (
                <SortableHeadCell
                  key={column}
                  className={HEADS[column].width}
                  direction={view.sort === column ? view.direction : null}
                  onSort={() => sortBy(column)}
                >
                  {HEADS[column].label}
                </SortableHeadCell>
              ))}
              <HeadCell className="w-11">
                <span className="sr-only">Actions</span>
              </HeadCell>
            </TableHead>
            <tbody className="@max-4xl:block">
              {shown.map((pipeline) => (
                <PipelineRow key={pipeline.id} pipeline={pipeline} />
              ))}
            </tbody>
          </Table>
        )}
      </Card>
    </Section>
  );
}
