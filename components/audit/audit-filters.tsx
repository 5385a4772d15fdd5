import { CalendarClock, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { RangeDialog } from '@/components/monitoring/range/range-dialog';
import { PRESET_LABELS } from '@/components/monitoring/range/range-text';
import { Button, IconButton } from '@/components/ui/button';
import { SearchInput } from '@/components/ui/input';
import { Select } from '@/components/ui/select';
import { actorLabel } from '@/lib/model/access/actor';
import { AUDIT_SUBJECTS, type AuditEntry } from '@/lib/model/audit/api';
import { SUBJECT_KINDS } from '@/lib/model/audit/query';
import { HISTORY_RANGES } from '@/lib/model/monitoring/history-api';
import { rangeOf, rangeParams } from '@/lib/model/monitoring/time-range';
import type { AuditView } from './audit-view';

const ALL = 'all';
const KINDS = [
  { value: ALL, label: 'All kinds' } as const,
  ...SUBJECT_KINDS.map((value) => ({ value, label: AUDIT_SUBJECTS[value] })),
];
const RANGES = [
  { value: ALL, label: 'Any time' } as const,
  ...HISTORY_RANGES.map((value) => ({ value, label: PRESET_LABELS[value] })),
];

interface AuditFiltersProps {
  view: AuditView;
  /** The URL has IDs, and the entries that they find supply the names. */
  entries: AuditEntry[];
  onChange: (change: Partial<AuditView>) => void;
}

function Chip({ text, onRemove }: { text: string; onRemove: () => void }): ReactNode {
  return (
    <Button size="sm" icon={<X />} aria-label={`Remove the filter: ${text}`} className="max-w-full" onClick={onRemove}>
      <span className="truncate">{text}</span>
    </Button>
  );
}

export function AuditFilters({ view, entries, onChange }: AuditFiltersProps): ReactNode {
  const [isPicking, setIsPicking] = useState(false);
  const picked = rangeOf({ from: view.from, to: view.to });
  const actor = entries.find((entry) => (entry.actor.id ?? entry.actor.kind) === view.actor)?.actor;
  const subject = entries.find((entry) => entry.subject?.id === view.subject)?.subject;
  return (
    <div role="search" aria-label="Audit log filters" className="grid grid-cols-2 gap-2 md:flex md:flex-wrap">
      <SearchInput
        label="Search names, changes and values"
        value={view.search}
        onValueChange={(search) => onChange({ search })}
        className="col-span-2 sm:w-auto md:min-w-48 md:flex-1"
      />
      <Select
        aria-label="Kind"
        className="md:w-40"
        options={KINDS}
        value={view.kind ?? ALL}
        onValueChange={(kind) => onChange({ kind: kind === ALL ? null : kind })}
      />
      <div className="flex min-w-0 gap-2">
        <Select
          aria-label="Time range"
          className="min-w-0 md:w-36"
          options={RANGES}
          placeholder="Picked times"
          value={picked ? '' : (view.range ?? ALL)}
          onValueChange={(range) => onChange({ range: range === ALL ? null : range, from: null, to: null })}
        />
        <IconButton label="Pick times" variant="default" icon={<CalendarClock />} onClick={() => setIsPicking(true)} />
      </div>
      <div className="col-span-2 flex min-w-0 basis-full flex-wrap gap-2 empty:hidden">
        {view.actor && (
          <Chip text={`By ${actor ? actorLabel(actor) : view.actor}`} onRemove={() => onChange({ actor: '' })} />
        )}
        {view.subject && (
          <Chip text={`About ${subject?.name ?? view.subject}`} onRemove={() => onChange({ subject: '' })} />
        )}
      </div>
      {isPicking && (
        <RangeDialog
          range={picked ?? view.range ?? '24h'}
          onPick={(range) => onChange(rangeParams(range))}
          onClose={() => setIsPicking(false)}
        />
      )}
    </div>
  );
}
