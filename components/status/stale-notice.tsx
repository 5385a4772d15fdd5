'use client';

import { useEffect, useState, type ReactNode } from 'react';
import { Notice, type ShownError } from '@/components/ui/notice';
import { useClock } from './clock';
import { RelativeTime } from './time';

/** A read that hangs gives no error for a long while. */
const OVERDUE_MS = 6000;

export interface PolledQuery {
  error: ShownError | null;
  isFetching: boolean;
  dataUpdatedAt: number;
}

function useOverdue({ isFetching, dataUpdatedAt }: PolledQuery): boolean {
  const [overdueSince, setOverdueSince] = useState<number | null>(null);
  useEffect(() => {
    if (!isFetching) return;
    const timer = setTimeout(setOverdueSince, OVERDUE_MS, dataUpdatedAt);
    return () => clearTimeout(timer);
  }, [isFetching, dataUpdatedAt]);
  return overdueSince === dataUpdatedAt;
}

function Age({ browserTimeMs }: { browserTimeMs: number }): ReactNode {
  return <RelativeTime at={browserTimeMs + useClock().offsetMs} />;
}

/** Says how old a polled query's figures are, once it has stopped refreshing them. Otherwise it shows nothing. */
export function StaleNotice({ query }: { query: PolledQuery }): ReactNode {
  const overdue = useOverdue(query);
  const { error, dataUpdatedAt } = query;
  if (!error && !overdue) return null;
  return (
    <Notice
      tone="warning"
      className="stale"
      title={
        <>
          Not up to date
          {dataUpdatedAt > 0 && (
            <>
              : last refreshed <Age browserTimeMs={dataUpdatedAt} />
            </>
          )}
        </>
      }
    >
      {error ? `${error.message} ${error.hint ?? ''}` : 'Tailrace is slow to answer.'} This page keeps trying.
    </Notice>
  );
}
