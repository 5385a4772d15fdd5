import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Input, SearchInput } from '@/components/ui/input';
import { Select, type SelectOption } from '@/components/ui/select';
import type { LogFilter } from '@/lib/client/monitoring';
import { pipelinesQuery } from '@/lib/client/pipelines';
import type { HistoryRange } from '@/lib/model/monitoring/history-api';
import { LOG_LEVELS } from '@/lib/model/states';

const ALL = 'all';

const LEVELS = [
  { value: ALL, label: 'All levels' },
  { value: 'warning,error', label: 'Warnings and errors' },
  { value: 'error', label: 'Errors' },
  { value: 'warning', label: 'Warnings' },
  { value: 'info', label: 'Info' },
];

const RANGES: SelectOption<HistoryRange>[] = [
  { value: '15m', label: 'Last 15 minutes' },
  { value: '1h', label: 'Last hour' },
  { value: '6h', label: 'Last 6 hours' },
  { value: '24h', label: 'Last 24 hours' },
  { value: '7d', label: 'Last 7 days' },
  { value: '30d', label: 'Last 30 days' },
];

interface LogFiltersProps {
  filter: LogFilter;
  onChange: (change: Partial<LogFilter>) => void;
}

export function LogFilters({ filter, onChange }: LogFiltersProps): ReactNode {
  const { data: pipelines = [] } = useQuery({ ...pipelinesQuery(), refetchInterval: false });
  return (
    <div role="search" aria-label="Log filters" className="grid grid-cols-2 gap-2 md:flex md:flex-wrap">
      <SearchInput
        label="Search messages"
        value={filter.search}
        onValueChange={(search) => onChange({ search })}
        className="col-span-2 sm:w-auto md:min-w-48 md:flex-1"
      />
      <Select
        aria-label="Pipeline"
        className="md:w-48"
        options={[
          { value: ALL, label: 'All pipelines' },
          ...pipelines.map(({ id, name }) => ({ value: id, label: name })),
        ]}
        value={filter.pipeline || ALL}
        onValueChange={(pipeline) => onChange({ pipeline: pipeline === ALL ? '' : pipeline })}
      />
      <Input
        aria-label="Table"
        placeholder="Table, such as orders"
        className="md:w-44"
        maxLength={200}
        autoCapitalize="none"
        spellCheck={false}
        value={filter.table}
        onChange={({ target }) => onChange({ table: target.value })}
      />
      <Select
        aria-label="Level"
        className="md:w-44"
        options={LEVELS}
        value={LOG_LEVELS.filter((level) => filter.level.includes(level)).join(',') || ALL}
        onValueChange={(chosen) => onChange({ level: LOG_LEVELS.filter((level) => chosen.split(',').includes(level)) })}
      />
      <Select
        aria-label="Time range"
        className="md:w-36"
        options={RANGES}
        value={filter.range}
        onValueChange={(range) => onChange({ range })}
      />
    </div>
  );
}
