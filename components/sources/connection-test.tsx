'use client';

import { useMutation } from '@tanstack/react-query';
import { PlugZap } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { CodeBlock } from '@/components/ui/code';
import { ErrorNotice, Notice } from '@/components/ui/notice';
import { testConnection } from '@/lib/client/actions';
import type { ApiError } from '@/lib/client/api-error';
import type { ConnectionTestRequest } from '@/lib/model/api/requests';
import type { ConnectionTest } from '@/lib/model/api/source';
import { connectionRequest, type ConnectionValues } from './connection-values';

type Target = Pick<ConnectionTestRequest, 'side' | 'sourceId' | 'pipelineId'>;

export interface ConnectionTester {
  side: Target['side'];
  run: () => void;
  isPending: boolean;
  /** Both are null once the connection has been edited since the test. */
  result: ConnectionTest | null;
  error: ApiError | null;
}

export function useConnectionTester(values: ConnectionValues, target: Target): ConnectionTester {
  const test = useMutation({ mutationFn: (request: ConnectionTestRequest) => testConnection(request), gcTime: 0 });
  const request = { ...connectionRequest(values), ...target };
  const isCurrent = JSON.stringify(test.variables) === JSON.stringify(request);
  return {
    side: target.side,
    run: () => test.mutate(request),
    isPending: test.isPending,
    result: isCurrent ? (test.data ?? null) : null,
    error: isCurrent ? test.error : null,
  };
}

interface TestButtonProps {
  tester: Pick<ConnectionTester, 'run' | 'isPending'>;
  /** Shows the fields' own errors, and says whether there are none. */
  validate: () => Promise<boolean>;
  className?: string;
}

export function TestConnectionButton({ tester, validate, className }: TestButtonProps): ReactNode {
  async function test(): Promise<void> {
    if (await validate()) tester.run();
  }
  return (
    <Button icon={<PlugZap />} loading={tester.isPending} className={className} onClick={() => void test()}>
      Test connection
    </Button>
  );
}

export function ConnectionTestResult({ tester: { side, result, error } }: { tester: ConnectionTester }): ReactNode {
  if (error) return <ErrorNotice error={error} />;
  if (!result) return null;
  const facts = `Postgres ${result.serverVersion}, ${result.encrypted ? 'encrypted' : 'not encrypted'}.`;
  if (side === 'destination' || result.walLevel === 'logical') {
    return (
      <Notice role="status" tone="ok" title="The connection works">
        {facts}
      </Notice>
    );
  }
  return (
    <Notice role="status" tone="warning" title="The connection works, but a pipeline cannot read this server yet">
      <p>
        {facts} Its wal_level is {result.walLevel}. Run this, then restart Postgres:
      </p>
      <CodeBlock code="alter system set wal_level = logical;" copyLabel="Copy SQL" />
    </Notice>
  );
}
