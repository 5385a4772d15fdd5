import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { ErrorNotice, type ShownError } from '@/components/ui/notice';

interface FailedQuery {
  error: ShownError | null;
  isFetching: boolean;
  refetch: () => Promise<unknown>;
}

/** The failure, if any, of a read that is not polled and so would not be repeated by itself. */
export function ReadFailure({ query }: { query: FailedQuery }): ReactNode {
  if (!query.error) return null;
  return (
    <ErrorNotice
      error={query.error}
      action={
        <Button size="sm" loading={query.isFetching} onClick={() => void query.refetch()}>
          Try again
        </Button>
      }
    />
  );
}
