import type { ReactNode } from 'react';
import { useClock } from '@/components/status/clock';
import { RelativeTime } from '@/components/status/time';
import { CodeBlock } from '@/components/ui/code';
import { Notice, type ShownError } from '@/components/ui/notice';
import type { Cause, Failure } from '@/lib/model/failure';
import { formatCountOf } from '@/lib/model/format';
import { Sentence } from './sentence';

/** The database's own words, which follow Tailrace's summary in a message. */
function underlyingError({ summary, message }: Cause): string {
  return message.startsWith(summary) ? message.slice(summary.length).trim() : message;
}

/** SQL to run follows the first blank line. */
export function NextStep({ children }: { children: string }): ReactNode {
  const [step = '', sql] = children.split(/\n\n(.+)/s);
  return (
    <>
      <p>
        <span className="text-foreground font-medium">Next step: </span>
        <Sentence text={step} />
      </p>
      {sql && <CodeBlock code={sql} copyLabel="Copy SQL" className="bg-surface my-2 max-h-40 overflow-y-auto" />}
    </>
  );
}

/** For what failed once, and has no attempts or next retry to tell of. */
export function CauseNotice({ cause }: { cause: Cause }): ReactNode {
  const underlying = underlyingError(cause);
  return (
    <Notice tone="danger" title={<Sentence text={cause.summary} />}>
      {underlying && <p className="font-mono text-xs leading-4.5 whitespace-pre-wrap">{underlying}</p>}
      {cause.hint && <NextStep>{cause.hint}</NextStep>}
    </Notice>
  );
}

interface Hindrances {
  stopped: boolean;
  paused?: boolean;
}

function NextRetry({ at, stopped, paused }: Hindrances & { at: string | null }): ReactNode {
  const { nowMs } = useClock();
  if (at === null) return 'No further retry will come';
  if (paused) return 'Next retry when the table is resumed';
  if (stopped) return 'Next retry when the pipeline starts';
  if (Date.parse(at) - nowMs < 1000) return 'Next retry due now';
  return (
    <>
      Next retry <RelativeTime future at={at} />
    </>
  );
}

/** What follows a failure's summary: the underlying error, the fix, and what happens next. */
export function FailureDetails({ failure, ...hindrances }: Hindrances & { failure: Failure }): ReactNode {
  const underlying = underlyingError(failure);
  // Trying again cannot bring a slot back, and one that was lost while its pipeline was stopped was never tried.
  const isSlotLost = failure.code === 'slot_lost' && failure.nextRetryAt === null;
  return (
    <>
      {underlying && <p className="font-mono text-xs leading-4.5 whitespace-pre-wrap">{underlying}</p>}
      {failure.hint && <NextStep>{failure.hint}</NextStep>}
      <p className="text-xs">
        Began <RelativeTime at={failure.since} /> · {!isSlotLost && `${formatCountOf(failure.attempts, 'attempt')} · `}
        <span className="text-foreground">
          {isSlotLost ? 'Nothing is replicated meanwhile' : <NextRetry at={failure.nextRetryAt} {...hindrances} />}
        </span>
      </p>
    </>
  );
}

interface UnreachableNoticeProps {
  error: ShownError;
  /** The source's name, on a page that lists several. */
  subject?: string;
  action: ReactNode;
}

export function UnreachableNotice({ error: { message, hint }, subject, action }: UnreachableNoticeProps): ReactNode {
  return (
    <Notice tone="danger" title="The source cannot be reached" subject={subject} action={action}>
      <p>{message} It is tried again every few seconds.</p>
      {hint && <NextStep>{hint}</NextStep>}
    </Notice>
  );
}
