import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { SearchInput } from '@/components/ui/input';
import { Select } from '@/components/ui/select';
import { pipelinesQuery } from '@/lib/client/pipelines';

const ALL = 'all';

interface PipelineFiltersProps {
  /** Names the group of filters, as in "Log filters". */
  label: string;
  searchLabel: string;
  /** `pipeline` is an ID, or empty for all of them. */
  filter: { search: string; pipeline: string };
  onChange: (change: { search?: string; pipeline?: string }) => void;
  /** The screen's own filters, which a phone shows two to a row. */
  children: ReactNode;
}

/** The row of filters above a list that spans all pipelines. Its page has to prefetch `pipelinesQuery`. */
export function PipelineFilters({ label, searchLabel, filter, onChange, children }: PipelineFiltersProps): ReactNode {
  const { data: pipelines = [] } = useQuery({ ...pipelinesQuery(), refetchInterval: false });
  const isGone = filter.pipeline !== '' && !pipelines.some(({ id }) => id === filter.pipeline);
  return (
    <div role="search" aria-label={label} className="grid grid-cols-2 gap-2 md:flex md:flex-wrap">
      <SearchInput
        label={searchLabel}
        value={filter.search}
        onValueChange={(search) => onChange({ search })}
        className="col-span-2 sm:w-auto md:min-w-48 md:flex-1"
      />
      <Select
        aria-label="Pipeline"
        className="col-span-2 md:w-48"
        options={[
          { value: ALL, label: 'All pipelines' },
          ...pipelines.map(({ id, name }) => ({ value: id, label: name })),
          ...(isGone ? [{ value: filter.pipeline, label: 'A deleted pipeline' }] : []),
        ]}
        value={filter.pipeline || ALL}
        onValueChange={(pipeline) => onChange({ pipeline: pipeline === ALL ? '' : pipeline })}
      />
      {children}
    </div>
  );
}
