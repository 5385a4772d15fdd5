import { useInfiniteQuery } from '@tanstack/react-query';
import { Activity, CircleAlert, History, UserRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { ActorName } from '@/components/access/actor-name';
import { FollowedRange } from '@/components/monitoring/range/followed-range';
import { useTimeRange } from '@/components/monitoring/use-time-range';
import { RelativeTime } from '@/components/status/time';
import { SentenceWithTables } from '@/components/tables/table-link';
import { Button } from '@/components/ui/button';
import { Card, CardFooter } from '@/components/ui/card';
import { EmptyState } from '@/components/ui/empty-state';
import { ErrorNotice } from '@/components/ui/notice';
import { Skeleton } from '@/components/ui/skeleton';
import { activityQuery } from '@/lib/client/pipelines';
import { TAILRACE } from '@/lib/model/access/actor';
import type { ActivityEntry } from '@/lib/model/monitoring/logs-api';
import { followedRange } from '@/lib/model/monitoring/time-range';

function EntryIcon({ entry: { kind, by } }: { entry: ActivityEntry }): ReactNode {
  if (kind === 'error') return <CircleAlert aria-hidden className="text-danger mt-0.75 size-3.5" />;
  if (by === null) return <Activity aria-hidden className="text-faint mt-0.75 size-3.5" />;
  return <UserRound aria-hidden className="text-accent mt-0.75 size-3.5" />;
}

/** Goes inside a Card. The entries are those of the page's range. */
export function ActivityList({ entries }: { entries: ActivityEntry[] }): ReactNode {
  const [range] = useTimeRange();
  if (entries.length === 0 && followedRange(range)) {
    return (
      <EmptyState icon={<History />} title="No activity in this time">
        Nothing was recorded in the range that the charts show.
      </EmptyState>
    );
  }
  if (entries.length === 0) {
    return (
      <EmptyState icon={<History />} title="No activity yet">
        Who did what, and each change of state, will be listed here.
      </EmptyState>
    );
  }
  return (
    <ol aria-label="Activity" className="divide-y">
      {entries.map((entry) => (
        <li
          key={entry.id}
          className="grid grid-cols-[auto_1fr_auto] gap-x-3 px-4 py-2.5 sm:grid-cols-[auto_1fr_14rem_6rem]"
        >
          <EntryIcon entry={entry} />
          <p className="wrap-anywhere max-sm:col-span-2">
            <SentenceWithTables text={entry.message} tables={entry.tables} />
          </p>
          <ActorName actor={entry.by ?? TAILRACE} className="max-sm:col-start-2" />
          <RelativeTime at={entry.at} className="text-faint h-fit justify-self-end" />
        </li>
      ))}
    </ol>
  );
}

export function ActivityTab({ pipelineId }: { pipelineId: string }): ReactNode {
  const [range] = useTimeRange();
  const query = useInfiniteQuery(activityQuery(pipelineId, followedRange(range)));
  if (!query.data) return query.error ? <ErrorNotice error={query.error} /> : <Skeleton className="h-40 rounded-lg" />;
  return (
    <Card>
      <FollowedRange />
      <ActivityList entries={query.data.pages.flatMap((page) => page.entries)} />
      {query.hasNextPage && (
        <CardFooter className="justify-center">
          <Button size="sm" loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
            Show older activity
          </Button>
        </CardFooter>
      )}
    </Card>
  );
}
