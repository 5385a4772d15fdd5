import { Activity, History, UserRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { RelativeTime } from '@/components/status/time';
import { EmptyState } from '@/components/ui/empty-state';
import type { ActivityEntry } from '@/lib/model/api/logs';

/** Goes inside a Card. */
export function ActivityList({ entries }: { entries: ActivityEntry[] }): ReactNode {
  if (entries.length === 0) {
    return (
      <EmptyState icon={<History />} title="No activity yet">
        Who did what, and each change of state, will be listed here.
      </EmptyState>
    );
  }
  return (
    <ol aria-label="Activity" className="divide-y">
      {entries.map(({ id, at, actor, message }) => (
        <li key={id} className="grid grid-cols-[auto_1fr_auto] gap-x-3 px-4 py-2.5 sm:grid-cols-[auto_1fr_10rem_6rem]">
          {actor === null ? (
            <Activity aria-hidden className="text-faint mt-0.75 size-3.5" />
          ) : (
            <UserRound aria-hidden className="text-accent mt-0.75 size-3.5" />
          )}
          <p className="wrap-anywhere max-sm:col-span-2">{message}</p>
          <p className={`truncate max-sm:col-start-2 ${actor === null ? 'text-faint' : ''}`}>{actor ?? 'Tailrace'}</p>
          <RelativeTime at={at} className="text-faint h-fit justify-self-end" />
        </li>
      ))}
    </ol>
  );
}
