'use client';

import { useQuery } from '@tanstack/react-query';
import { DatabaseZap, RotateCw, TriangleAlert, Unplug } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Code } from '@/components/ui/code';
import { Spinner } from '@/components/ui/spinner';
import type { ApiError } from '@/lib/client/api-error';
import { healthQuery } from '@/lib/client/monitoring';
import { DeadEnd } from './dead-end';

export interface PageFailureProps {
  /** Next hides a server error's message, and gives a digest that it also logs. */
  error: Error & { digest?: string };
}

function reload(): void {
  window.location.reload();
}

function Outage({ cause }: { cause: ApiError }): ReactNode {
  const isStore = cause.code === 'store_unavailable';
  return (
    <DeadEnd
      icon={isStore ? <DatabaseZap /> : <Unplug />}
      title={isStore ? 'The state store cannot be reached' : 'Tailrace is not answering'}
    >
      {isStore ? (
        <>
          <p>Tailrace keeps its settings and history there, so no page can be read. Running pipelines go on.</p>
          <p>
            Check that the Postgres server in <Code>TAILRACE_DATABASE_URL</Code> is up. If that is not set, the store is
            Tailrace’s own, and its output says what happened.
          </p>
        </>
      ) : (
        <p>{cause.hint}</p>
      )}
      <p role="status" className="text-faint flex items-center justify-center gap-2 pt-3">
        <Spinner />
        This page opens by itself once it is back.
      </p>
    </DeadEnd>
  );
}

/** The error cannot say whether there is an outage, so this asks. */
function Diagnosis({ error }: PageFailureProps): ReactNode {
  const health = useQuery({ ...healthQuery(), gcTime: 0 });
  // The query forgets its error while it asks again.
  const [outage, setOutage] = useState<ApiError | null>(null);
  if (health.error && health.error !== outage) setOutage(health.error);
  const hasEnded = outage !== null && health.isSuccess;
  useEffect(() => {
    if (hasEnded) reload();
  }, [hasEnded]);

  if (outage) return <Outage cause={outage} />;
  if (health.isPending) return <Spinner className="text-faint mx-auto mt-[37dvh] size-5" />;
  return (
    <DeadEnd
      icon={<TriangleAlert />}
      title="This page could not be shown"
      action={
        <Button variant="primary" icon={<RotateCw />} onClick={reload}>
          Reload page
        </Button>
      }
    >
      {error.digest ? (
        <p>
          The server failed while reading it. If that happens again, look for <Code>{error.digest}</Code> in Tailrace’s
          output.
        </p>
      ) : (
        <p className="wrap-anywhere">{error.message}</p>
      )}
    </DeadEnd>
  );
}

/** In place of a page that could not be rendered. Its title may have failed with it. */
export function PageFailure({ error }: PageFailureProps): ReactNode {
  return (
    <>
      <title>Unavailable · Tailrace</title>
      <Diagnosis error={error} />
    </>
  );
}
