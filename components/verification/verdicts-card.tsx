'use client';

import { useQuery } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { useRef, type ReactNode } from 'react';
import { TABLES_PER_PAGE } from '@/components/pipelines/detail/pipeline-view';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { EmptyState } from '@/components/ui/empty-state';
import { SearchInput } from '@/components/ui/input';
import { ErrorNotice } from '@/components/ui/notice';
import { Pagination } from '@/components/ui/pagination';
import { Select } from '@/components/ui/select';
import { Skeleton } from '@/components/ui/skeleton';
import { verificationQuery } from '@/lib/client/verification';
import { formatCount, formatCountOf } from '@/lib/model/format';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { TABLE_RESULTS, type VerificationSummary } from '@/lib/model/verification/api';
import { TABLE_RESULT_LABELS } from '@/lib/model/verification/labels';
import { countVerdicts } from './outcome';
import { VerdictList } from './verdict-list';
import { verdictFilter, VERIFICATION_VIEW } from './verification-view';

/** One verification's tables, a page at a time. */
export function VerdictsCard({ pipeline, run }: { pipeline: PipelineSummary; run: VerificationSummary }): ReactNode {
  const [view, setView] = useQueryStates(VERIFICATION_VIEW);
  const { data, error } = useQuery(verificationQuery(pipeline.id, run.id, verdictFilter(view)));
  const card = useRef<HTMLDivElement>(null);
  const count = countVerdicts(run);
  if (count === 0) return null;

  function body(): ReactNode {
    if (!data && error) return <ErrorNotice error={error} className="m-4" />;
    // The list of runs can be a moment ahead of this one.
    if (!data || countVerdicts(data) === 0) return <Skeleton className="m-4 h-24" />;
    if (data.tables.length > 0) return <VerdictList tables={data.tables} pipelineState={pipeline.state} />;
    const clear = (): void => void setView({ result: null, runSearch: '', runPage: 1 });
    return (
      <EmptyState icon={<SearchX />} title="No table matches" action={<Button onClick={clear}>Clear filters</Button>}>
        The filters hide {formatCountOf(count, 'table')}.
      </EmptyState>
    );
  }

  const options = TABLE_RESULTS.map((result) => ({
    value: result,
    label: TABLE_RESULT_LABELS[result].label,
    detail: formatCount(run.counts[result]),
  }));
  return (
    <Card ref={card} className="@container scroll-mt-16">
      <div className="flex gap-2 border-b px-4 py-3">
        <SearchInput
          label="Search tables"
          className="min-w-0 flex-1 sm:w-52 sm:flex-none"
          value={view.runSearch}
          onValueChange={(runSearch) => void setView({ runSearch, runPage: 1 })}
        />
        <Select
          aria-label="Result"
          className="w-32 shrink-0"
          value={view.result ?? 'all'}
          onValueChange={(result) => void setView({ result: result === 'all' ? null : result, runPage: 1 })}
          options={[{ value: 'all', label: 'All results', detail: formatCount(count) }, ...options]}
        />
      </div>
      {body()}
      <Pagination
        page={view.runPage}
        pageSize={TABLES_PER_PAGE}
        total={data?.total ?? 0}
        onPageChange={(runPage) => {
          void setView({ runPage });
          card.current?.scrollIntoView();
        }}
      />
    </Card>
  );
}
