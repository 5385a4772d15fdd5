'use client';

import { useQuery } from '@tanstack/react-query';
import { GitCompareArrows } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { EmptyState } from '@/components/ui/empty-state';
import { ErrorNotice, Notice } from '@/components/ui/notice';
import { Skeleton } from '@/components/ui/skeleton';
import { useRoleReason } from '@/lib/client/actor';
import { useAction } from '@/lib/client/use-action';
import { startVerification, verificationsQuery } from '@/lib/client/verification';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { whyNotVerifiable } from '@/lib/model/verification/labels';
import { RunCard } from './run-card';
import { RunList } from './run-list';
import { ScheduleButton } from './schedule-button';
import { VerdictsCard } from './verdicts-card';
import { shownRun, VERIFICATION_VIEW } from './verification-view';

export function VerificationTab({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const [view, setView] = useQueryStates(VERIFICATION_VIEW);
  const { data: runs, error } = useQuery(verificationsQuery(pipeline.id));
  const start = useAction(() => startVerification(pipeline.id), { onSuccess: () => void setView(null) });
  const isRunning = runs?.[0]?.state === 'running';
  const needsOperator = useRoleReason('operator');
  const refusal = needsOperator ?? (isRunning ? 'A verification is running.' : whyNotVerifiable(pipeline.state));

  function body(): ReactNode {
    if (!runs) return error ? <ErrorNotice error={error} /> : <Skeleton className="h-40 rounded-lg" />;
    const run = shownRun(runs, view);
    if (!run && pipeline.state === 'finished') {
      return (
        <Card>
          <EmptyState icon={<GitCompareArrows />} title="Nothing was verified before the cutover" />
        </Card>
      );
    }
    if (!run) {
      return (
        <Card>
          <EmptyState icon={<GitCompareArrows />} title="Nothing has been verified yet">
            Verify data reads every published row once on each side, and names the tables that differ. It needs one free
            slot on the source, and holds replication for no more than 3 seconds at a time.
          </EmptyState>
        </Card>
      );
    }
    return (
      <div className="grid items-start gap-3 @5xl:grid-cols-[minmax(0,1fr)_17rem]">
        <div className="flex min-w-0 flex-col gap-3">
          {view.run !== null && view.run !== run.id && (
            <Notice tone="neutral" title="That verification is no longer kept">
              The latest is shown instead.
            </Notice>
          )}
          <RunCard pipeline={pipeline} run={run} />
          <VerdictsCard key={run.id} pipeline={pipeline} run={run} />
        </div>
        <RunList runs={runs} shownId={run.id} onShow={(id) => void setView({ run: id, result: null, runPage: 1 })} />
      </div>
    );
  }

  return (
    <div className="@container">
      <Section
        title="Verification"
        description="Compares source and destination at matching WAL positions, while writes go on."
        actions={
          pipeline.state !== 'finished' && (
            <>
              <ScheduleButton pipelineId={pipeline.id} />
              <Button
                variant={refusal ? 'default' : 'primary'}
                icon={<GitCompareArrows />}
                loading={start.isPending}
                disabledReason={refusal}
                onClick={() => start.mutate()}
              >
                Verify data
              </Button>
            </>
          )
        }
      >
        {start.error && <ErrorNotice error={start.error} />}
        {body()}
      </Section>
    </div>
  );
}
