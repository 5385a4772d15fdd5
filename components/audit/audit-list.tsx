import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ActorName } from '@/components/access/actor-name';
import { Timestamp } from '@/components/status/time';
import { Tag } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { cn } from '@/components/ui/class-names';
import { Code } from '@/components/ui/code';
import { Notice } from '@/components/ui/notice';
import type { AuditEntry } from '@/lib/model/audit/api';
import { subjectLabel } from '@/lib/model/audit/query';
import type { AuditView } from './audit-view';
import { ChangeTable, previewOf } from './change-table';

interface EntryProps {
  entry: AuditEntry;
  onNarrow: (change: Partial<AuditView>) => void;
}

const LINE = 'flex w-full items-baseline gap-x-3 px-4 text-left';
const COLUMNS = {
  time: 'shrink-0 @3xl:w-30',
  actor: 'min-w-0 flex-1 @3xl:w-[21cqw] @3xl:flex-none',
  subject: 'max-w-full truncate @max-3xl:basis-full @3xl:w-[21cqw] @3xl:shrink-0',
};

function EntryDetails({ entry: { actor, action, subject, changes, isConfirmed }, onNarrow }: EntryProps): ReactNode {
  const subjectId = subject?.id;
  return (
    <div className="grid grid-cols-1 gap-2.5 px-4 pt-1 pb-3.5 @3xl:pl-10">
      {!isConfirmed && (
        <Notice tone="warning" title="This change may not have been made">
          Tailrace recorded it before asking the source, and has recorded no answer. Look at the source to be sure.
        </Notice>
      )}
      {changes.length > 0 && <ChangeTable changes={changes} />}
      <div className="flex flex-wrap items-center gap-2">
        <span className="mr-auto text-xs @max-3xl:basis-full">
          <Code>{action}</Code>
        </span>
        <Button size="sm" onClick={() => onNarrow({ actor: actor.id ?? actor.kind })}>
          {actor.kind === 'tailrace' ? 'Only by Tailrace' : `Only by this ${actor.kind}`}
        </Button>
        {subjectId && (
          <Button size="sm" onClick={() => onNarrow({ subject: subjectId })}>
            Only about this {subjectLabel(action).toLowerCase()}
          </Button>
        )}
      </div>
    </div>
  );
}

function Entry({ entry, onNarrow }: EntryProps): ReactNode {
  const { at, actor, action, subject, message, changes, isConfirmed } = entry;
  const [open, setOpen] = useState(false);
  return (
    <li className={cn(open && 'bg-sunken')}>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className={cn(LINE, 'hover:bg-sunken gap-y-0.5 py-2 -outline-offset-2 @max-3xl:flex-wrap')}
      >
        <ChevronRight
          aria-hidden
          className={cn(
            'text-faint size-3 shrink-0 translate-y-0.5 transition-transform @max-3xl:hidden',
            open && 'rotate-90',
          )}
        />
        <Timestamp at={at} className={cn(COLUMNS.time, 'text-faint font-mono text-xs')} />{' '}
        <ActorName actor={actor} className={COLUMNS.actor} />{' '}
        <span title={subject?.name} className={COLUMNS.subject}>
          <span className="text-faint">{subjectLabel(action)}</span> <bdi>{subject?.name}</bdi>
        </span>{' '}
        <span className={cn('min-w-0 basis-full wrap-anywhere @3xl:flex-1', !open && 'line-clamp-2 @3xl:line-clamp-1')}>
          {!isConfirmed && <Tag>Unconfirmed</Tag>} {message}{' '}
          {!open && <span className="text-faint font-mono text-xs">{previewOf(changes)}</span>}
        </span>
      </button>
      {open && <EntryDetails entry={entry} onNarrow={onNarrow} />}
    </li>
  );
}

/** Goes inside a Card. */
export function AuditList({ entries, onNarrow }: { entries: AuditEntry[] } & Pick<EntryProps, 'onNarrow'>): ReactNode {
  return (
    <div className="@container">
      <div
        aria-hidden
        className={cn(LINE, 'bg-sunken text-faint h-9 items-center border-b pl-10 text-xs font-medium @max-3xl:hidden')}
      >
        <span className={COLUMNS.time}>Time</span>
        <span className={COLUMNS.actor}>Who</span>
        <span className={COLUMNS.subject}>What</span>
        <span>Change</span>
      </div>
      <ul aria-label="Audit entries" className="divide-y">
        {entries.map((entry) => (
          <Entry key={entry.id} entry={entry} onNarrow={onNarrow} />
        ))}
      </ul>
    </div>
  );
}
