'use client';

import { Plus, SearchX } from 'lucide-react';
import { parseAsString, parseAsStringLiteral, useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { NEW_PIPELINE_PATH } from '@/components/pipeline/paths';
import { Section } from '@/components/shell/page-layout';
import { Button, ButtonLink } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { EmptyState } from '@/components/ui/empty-state';
import { SearchInput } from '@/components/ui/input';
import { HeadCell, SortableHeadCell, Table, TableHead } from '@/components/ui/table';
import { useRoleReason } from '@/lib/client/actor';
import type { PipelineSummary } from '@/lib/model/api/pipeline';
import { arrangePipelines, SORT_COLUMNS, sortedBy, type SortColumn } from './pipeline-order';
import { PipelineRow } from './pipeline-row';

const LIST_VIEW = {
  search: parseAsString.withDefault(''),
  sort: parseAsStringLiteral(SORT_COLUMNS).withDefault('name'),
  direction: parseAsStringLiteral(['ascending', 'descending']).withDefault('ascending'),
};

const HEADS: Record<SortColumn, { label: string; width?: string }> = {
  name: { label: 'Name' },
  source: { label: 'Source', width: 'w-[13%]' },
  destination: { label: 'Destination', width: 'w-[15%]' },
  status: { label: 'Status', width: 'w-29' },
  errors: { label: 'Table errors', width: 'w-27' },
  lag: { label: 'Lag', width: 'w-[19%]' },
  publication: { label: 'Publication', width: 'w-[12%]' },
};

export function PipelinesSection({ pipelines }: { pipelines: PipelineSummary[] }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const [view, setView] = useQueryStates(LIST_VIEW);
  const shown = arrangePipelines(pipelines, view);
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
          <ButtonLink variant="primary" icon={<Plus />} href={NEW_PIPELINE_PATH} disabledReason={needsAdmin}>
            New pipeline
          </ButtonLink>
        </>
      }
    >
      <Card className="@container">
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
                  onSort={() => void setView(sortedBy(column, view))}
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
