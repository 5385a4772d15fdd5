'use client';

import { useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Card, CardFooter } from '@/components/ui/card';
import { ErrorNotice } from '@/components/ui/notice';
import { Skeleton } from '@/components/ui/skeleton';
import { activityQuery } from '@/lib/client/pipelines';
import { ActivityList } from './activity-list';

export function ActivityTab({ pipelineId }: { pipelineId: string }): ReactNode {
  const query = useInfiniteQuery(activityQuery(pipelineId));
  if (!query.data) return query.error ? <ErrorNotice error={query.error} /> : <Skeleton className="h-40 rounded-lg" />;
  return (
    <Card>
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
