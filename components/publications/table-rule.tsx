import { useQuery } from '@tanstack/react-query';
import { ChevronRight, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ReadFailure } from '@/components/notices/read-failure';
import { TableLabel } from '@/components/status/table-label';
import { Tag } from '@/components/ui/badge';
import { IconButton } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { cn } from '@/components/ui/class-names';
import { CodeBlock } from '@/components/ui/code';
import { Field, FieldError } from '@/components/ui/field';
import { Input, VERBATIM } from '@/components/ui/input';
import { Reveal } from '@/components/ui/reveal';
import { Skeleton } from '@/components/ui/skeleton';
import { sourceColumnsQuery } from '@/lib/client/publications';
import { formatCountOf } from '@/lib/model/format';
import type { PublicationCheck, PublishedTable } from '@/lib/model/publications/api';
import { tableLabel } from '@/lib/model/tables/table-name';

interface TableRuleProps {
  sourceId: string;
  rule: PublishedTable;
  /** What the source said against this rule. */
  checks: PublicationCheck[];
  onChange: (rule: PublishedTable) => void;
  onRemove: () => void;
}

function ColumnChoices({ sourceId, rule, onChange }: TableRuleProps): ReactNode {
  const query = useQuery(sourceColumnsQuery(sourceId, rule));
  const { data } = query;
  if (!data) return query.error ? <ReadFailure query={query} /> : <Skeleton className="h-12" />;
  const publishable = data.filter(({ isGenerated }) => !isGenerated).map(({ name }) => name);
  const chosen = new Set(rule.columns ?? publishable);

  function set(column: string, on: boolean): void {
    const columns = publishable.filter((name) => (name === column ? on : chosen.has(name)));
    // With no list, columns added later are published too.
    if (columns.length > 0) onChange({ ...rule, columns: columns.length < publishable.length ? columns : undefined });
  }

  return (
    <div className="grid max-h-44 gap-x-6 gap-y-1.5 overflow-y-auto p-0.5 sm:grid-cols-2">
      {data.map(({ name, type, isGenerated, isIdentity }) => (
        <Checkbox
          key={name}
          checked={chosen.has(name)}
          disabled={isGenerated}
          onCheckedChange={(on) => set(name, on)}
          label={
            <span className="flex h-5 items-center gap-2 text-xs">
              <span className="truncate font-mono">{name}</span>{' '}
              <span className="text-faint min-w-0 shrink-9 truncate">{type}</span>
              {(isIdentity || isGenerated) && <Tag>{isGenerated ? 'Generated' : 'Key'}</Tag>}
            </span>
          }
        />
      ))}
    </div>
  );
}

function Remedy({ check }: { check: PublicationCheck | undefined }): ReactNode {
  return (
    <Reveal of={check}>
      <div className="grid gap-1.5">
        <p className="text-muted text-xs leading-4.5">{check?.fix}</p>
        {check?.sql && <CodeBlock code={check.sql} copyLabel="Copy SQL" className="max-h-40 overflow-y-auto" />}
      </div>
    </Reveal>
  );
}

/** One table's column list and row filter. Its columns are read only once it is open. */
export function TableRule(props: TableRuleProps): ReactNode {
  const { rule, checks, onChange, onRemove } = props;
  const [isOpened, setOpened] = useState(!rule.columns && !rule.rowFilter);
  if (checks.length > 0 && !isOpened) setOpened(true);
  const label = tableLabel(rule);
  const [columnsCheck, filterCheck] = ['columns', 'rowFilter'].map((field) =>
    checks.find(({ at }) => at?.field === field),
  );
  return (
    <div role="group" aria-label={label}>
      <div className="flex items-center gap-2 py-1 pr-1 pl-2.5">
        <button
          type="button"
          aria-expanded={isOpened}
          onClick={() => setOpened(!isOpened)}
          className="flex h-7 min-w-0 flex-1 items-center gap-2 rounded-xs text-left text-xs"
        >
          <ChevronRight aria-hidden className={cn('text-faint size-3.5 shrink-0', isOpened && 'rotate-90')} />
          <TableLabel oneLine table={rule} />
          <span className="text-faint max-w-2/5 truncate">
            {rule.columns ? formatCountOf(rule.columns.length, 'column') : 'All columns'} ·{' '}
            {rule.rowFilter?.trim() || 'all rows'}
          </span>
        </button>
        <IconButton label={`Publish all of ${label}`} size="sm" icon={<X />} onClick={onRemove} />
      </div>
      {isOpened && (
        <div className="grid grid-cols-1 gap-1.5 px-3 pb-3 sm:pl-8">
          <div role="group" aria-label="Columns">
            <ColumnChoices {...props} />
          </div>
          {rule.columns && <p className="text-faint text-xs leading-4.5">Columns added later are left out too.</p>}
          <FieldError>{columnsCheck?.message}</FieldError>
          <Remedy check={columnsCheck} />
          <Field
            label="Row filter"
            optional
            className="mt-1.5"
            error={filterCheck?.message}
            description={filterCheck ? undefined : 'A SQL condition. Only rows for which it is true are replicated.'}
          >
            <Input
              className="font-mono"
              {...VERBATIM}
              placeholder="region = 'eu'"
              value={rule.rowFilter ?? ''}
              onChange={(event) => onChange({ ...rule, rowFilter: event.target.value })}
            />
          </Field>
          <Remedy check={filterCheck} />
        </div>
      )}
    </div>
  );
}
