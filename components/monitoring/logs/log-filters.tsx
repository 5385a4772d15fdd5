import { CalendarClock } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { PipelineFilters } from '@/components/pipelines/pipeline-filters';
import { IconButton } from '@/components/ui/button';
import { Input } from '@/components/ui/input';
import { Select } from '@/components/ui/select';
import type { LogFilter } from '@/lib/client/monitoring';
import { HISTORY_RANGES } from '@/lib/model/monitoring/history-api';
import { rangeOf, rangeParams } from '@/lib/model/monitoring/time-range';
import { LOG_LEVELS } from '@/lib/model/states';
import { RangeDialog } from '../range/range-dialog';
import { PRESET_LABELS } from '../range/range-text';

const ALL = 'all';

const LEVELS = [
  { value: ALL, label: 'All levels' },
  { value: 'warning,error', label: 'Warnings and errors' },
  { value: 'error', label: 'Errors' },
  { value: 'warning', label: 'Warnings' },
  { value: 'info', label: 'Info' },
];

const PRESETS = HISTORY_RANGES.map((range) => ({ value: range, label: PRESET_LABELS[range] }));

interface LogFiltersProps {
  filter: LogFilter;
  onChange: (change: Partial<LogFilter>) => void;
}

export function LogFilters({ filter, onChange }: LogFiltersProps): ReactNode {
  const [isPicking, setIsPicking] = useState(false);
  const range = rangeOf(filter);
  return (
    <PipelineFilters label="Log filters" searchLabel="Search messages" filter={filter} onChange={onChange}>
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
      <div className="col-span-2 flex min-w-0 gap-2">
        <Select
          aria-label="Time range"
          className="min-w-0 md:w-36"
          options={PRESETS}
          placeholder="Picked times"
          value={typeof range === 'string' ? range : ''}
          onValueChange={(preset) => onChange({ range: preset, from: null, to: null })}
        />
        <IconButton label="Pick times" variant="default" icon={<CalendarClock />} onClick={() => setIsPicking(true)} />
      </div>
      {isPicking && (
        <RangeDialog
          range={range}
          onPick={(picked) => onChange(rangeParams(picked))}
          onClose={() => setIsPicking(false)}
        />
      )}
    </PipelineFilters>
  );
}
