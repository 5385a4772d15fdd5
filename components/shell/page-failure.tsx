'use client';

import { RotateCw, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Code } from '@/components/ui/code';
import { DeadEnd } from './dead-end';

export interface PageFailureProps {
  /** Next hides a server error's message, and gives a digest that it also logs. */
  error: Error & { digest?: string };
}

export function PageFailure({ error }: PageFailureProps): ReactNode {
  const reload = (): void => {
    window.location.reload();
  };
  return (
    <DeadEnd
      icon={<Unplug />}
      title="This page could not be shown"
      action={
        <Button variant="primary" icon={<RotateCw />} onClick={reload}>
          Reload page
        </Button>
      }
    >
      {error.digest ? (
        <p>
          The server failed while reading it. Check that the state store is reachable, and look for{' '}
          <Code>{error.digest}</Code> in Tailrace’s output.
        </p>
      ) : (
        <p className="wrap-anywhere">{error.message}</p>
      )}
    </DeadEnd>
  );
}
