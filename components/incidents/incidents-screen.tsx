'use client';

import { SearchX, Siren } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { PRESET_LABELS, RangeBar } from '@/components/monitoring/range/range-text';
import { PipelineFilters } from '@/components/pipelines/pipeline-filters';
import { Page, PageHeader } from '@/components/shell/page-layout';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Select } from '@/components/ui/select';
import { INCIDENT_SEVERITIES } from '@/lib/model/incidents/api';
import { HISTORY_RANGES } from '@/lib/model/monitoring/history-api';
import { rangeOf } from '@/lib/model/monitoring/time-range';
import { SEVERITY_LABELS } from '@/lib/model/state-labels';
import { IncidentList } from './incident-list';
import { incidentsFilter, INCIDENTS_VIEW, type IncidentsView } from './incident-view';

const ALL = 'all';
const SEVERITIES = [
  { value: ALL, label: 'All severities' } as const,
  ...INCIDENT_SEVERITIES.map((value) => ({ value, label: SEVERITY_LABELS[value].label })),
];
const RANGES = [
  { value: ALL, label: 'Any time' } as const,
  ...HISTORY_RANGES.map((value) => ({ value, label: PRESET_LABELS[value] })),
];

function Filters({
  view,
  onChange,
}: {
  view: IncidentsView;
  onChange: (change: Partial<IncidentsView>) => void;
}): ReactNode {
  return (
    <PipelineFilters label="Incident filters" searchLabel="Search incidents" filter={view} onChange={onChange}>
      <Select
        aria-label="Severity"
        className="md:w-36"
        options={SEVERITIES}
        value={view.severity ?? ALL}
        onValueChange={(severity) => onChange({ severity: severity === ALL ? null : severity })}
      />
      <Select
        aria-label="Time range"
        className="md:w-36"
        options={RANGES}
        placeholder="Picked times"
        value={incidentsFilter(view).from ? '' : (view.range ?? ALL)}
        onValueChange={(range) => onChange({ range: range === ALL ? null : range, from: null, to: null })}
      />
    </PipelineFilters>
  );
}

export function IncidentsScreen(): ReactNode {
  const [view, setView] = useQueryStates(INCIDENTS_VIEW);
  const filter = incidentsFilter(view);
  const picked = rangeOf({ from: view.from, to: view.to });
  const empty = Object.values(filter).some(Boolean) ? (
    <EmptyState
      icon={<SearchX />}
      title="No incidents match"
      className="py-20"
      action={<Button onClick={() => void setView(null)}>Clear filters</Button>}
    >
      None fits all of the filters.
    </EmptyState>
  ) : (
    <EmptyState icon={<Siren />} title="No incidents" className="py-20">
      A warning or a critical finding that lasts about 10 seconds is kept here, with its peak and what was done about
      it.
    </EmptyState>
  );
  const bar = picked && (
    <RangeBar range={picked}>
      <Button size="sm" onClick={() => void setView({ from: null, to: null, range: null })}>
        Show all
      </Button>
    </RangeBar>
  );
  return (
    <Page>
      <PageHeader title="Incidents" description="What went wrong, when, and how it ended. Open incidents come first." />
      <div className="grid grid-cols-1 gap-3">
        <Filters view={view} onChange={(change) => void setView(change)} />
        <IncidentList filter={filter} bar={bar} empty={empty} />
      </div>
    </Page>
  );
}
