'use client';

import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ReadFailure } from '@/components/notices/read-failure';
import { TableLink } from '@/components/tables/table-link';
import { Code } from '@/components/ui/code';
import { Detail, DetailList } from '@/components/ui/details';
import { Skeleton } from '@/components/ui/skeleton';
import { pipelineRulesQuery } from '@/lib/client/rules';
import { compareTables, tableKey, tableLabel } from '@/lib/model/tables/table-name';
import { PagedList } from './paged-list';
import { NEW_COLUMNS_LABELS } from './rule-labels';
import { RuleTags } from './rule-tags';

const ROWS_PER_PAGE = 8;
const FLUSH = 'rounded-none border-x-0 border-b-0';

/** A pipeline's rules, to be read. Goes inside a Card. */
export function RulesDetails({ pipelineId }: { pipelineId: string }): ReactNode {
  const query = useQuery(pipelineRulesQuery(pipelineId));
  if (!query.data)
    return <div className="p-4">{query.error ? <ReadFailure query={query} /> : <Skeleton className="h-12" />}</div>;
  const { newColumns = 'include', tables = [] } = query.data;
  const schemas = Object.entries(query.data.schemas ?? {});
  return (
    <>
      <DetailList>
        <Detail label="New columns">
          {NEW_COLUMNS_LABELS[newColumns]}
          {newColumns === 'include' &&
            tables.some(({ masks = {} }) => Object.keys(masks).length > 0) &&
            ', except in tables with masks'}
        </Detail>
        {schemas.length === 0 && <Detail label="Schema names">As on the source</Detail>}
        {tables.length === 0 && <Detail label="Tables with rules">None</Detail>}
      </DetailList>
      {schemas.length > 0 && (
        <PagedList noun="schemas" items={schemas} nameOf={String} pageSize={ROWS_PER_PAGE} className={FLUSH}>
          {(shown) => (
            <ul aria-label="Schema names" className="divide-y">
              {shown.map(([schema, as]) => (
                <li key={schema} className="text-faint px-4 py-2.5">
                  The schema <Code>{schema}</Code> arrives as <Code>{as}</Code>
                </li>
              ))}
            </ul>
          )}
        </PagedList>
      )}
      {tables.length > 0 && (
        <PagedList
          noun="tables"
          items={tables.toSorted(compareTables)}
          nameOf={tableLabel}
          pageSize={ROWS_PER_PAGE}
          className={FLUSH}
        >
          {(shown) => (
            <ul aria-label="Tables with rules" className="divide-y">
              {shown.map((rule) => (
                <li key={tableKey(rule)} className="flex flex-wrap items-center gap-x-2 gap-y-1 px-4 py-2.5">
                  <TableLink table={rule} pipelineId={pipelineId} />
                  <RuleTags rule={rule} />
                </li>
              ))}
            </ul>
          )}
        </PagedList>
      )}
    </>
  );
}
