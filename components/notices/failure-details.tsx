import type { ReactNode } from 'react';
import { RelativeTime } from '@/components/status/time';
import type { Failure } from '@/lib/model/failure';
import { formatCountOf } from '@/lib/model/format';

/** The database's own words, which follow Tailrace's summary in a message. */
function underlyingError({ summary, message }: Failure): string {
  return message.startsWith(summary) ? message.slice(summary.length).trim() : message;
}

export function NextStep({ children }: { children: ReactNode }): ReactNode {
  return (
    <p>
      <span className="text-foreground font-medium">Next step: </span>
      {children}
    </p>
  );
}

/** What follows a failure's summary: the underlying error, the fix, and what happens next. */
export function FailureDetails({ failure, stopped }: { failure: Failure; stopped: boolean }): ReactNode {
  const underlying = underlyingError(failure);
  return (
    <>
      {underlying && <p className="font-mono text-xs leading-4.5 whitespace-pre-wrap">{underlying}</p>}
      {failure.hint && <NextStep>{failure.hint}</NextStep>}
      <p className="text-xs">
        Began <RelativeTime at={failure.since} /> · {formatCountOf(failure.attempts, 'attempt')} ·{' '}
        <span className="text-foreground">
          {failure.nextRetryAt === null ? (
            'No further retry will come'
          ) : stopped ? (
            'Next retry when the pipeline starts'
          ) : (
            <>
              Next retry <RelativeTime future at={failure.nextRetryAt} />
            </>
          )}
        </span>
      </p>
    </>
  );
}
