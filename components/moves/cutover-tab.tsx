'use client';

import { DatabaseZap } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Sentence } from '@/components/notices/sentence';
import { Section } from '@/components/shell/page-layout';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { Skeleton } from '@/components/ui/skeleton';
import { useRoleReason } from '@/lib/client/actor';
import type { CutoverChecklist } from '@/lib/model/moves/api';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { Checklist } from './checklist';
import { listWarnings, whyNotReady } from './checklist-lines';
import { StartCutoverDialog } from './cutover-dialogs';
import { DoneCutover } from './done-cutover';
import { FailedCutover, RunningCutover } from './unfinished-cutover';

interface CutoverTabProps {
  pipeline: PipelineSummary;
  /** Undefined until first read. */
  checklist: CutoverChecklist | undefined;
}

export function CutoverTab({ pipeline, checklist }: CutoverTabProps): ReactNode {
  const [isStarting, setStarting] = useState(false);
  const needsAdmin = useRoleReason('admin');
  if (!checklist) return <Skeleton className="h-72 rounded-lg" />;
  const { cutover } = checklist;
  const obstacle = whyNotReady(checklist, pipeline.state);
  const isRunning = cutover?.state === 'running';
  const reason = needsAdmin ?? obstacle;
  return (
    <div className="@container flex flex-col gap-4">
      {cutover?.state === 'done' ? (
        <DoneCutover cutover={cutover} />
      ) : (
        <>
          {isRunning && <RunningCutover {...{ pipeline, cutover }} />}
          {cutover?.state === 'failed' && <FailedCutover cutover={cutover} />}
          <Section
            title="Checklist"
            description={
              isRunning ? undefined : obstacle ? (
                <Sentence text={obstacle} />
              ) : (
                'Start the cutover when it suits you. It pauses writes, then hands over to the new database.'
              )
            }
            actions={
              !isRunning && (
                <Button
                  variant={reason ? 'default' : 'primary'}
                  icon={<DatabaseZap />}
                  disabledReason={reason}
                  onClick={() => setStarting(true)}
                >
                  Start cutover
                </Button>
              )
            }
          >
            <Card>
              <Checklist {...{ pipeline, checklist }} />
            </Card>
          </Section>
        </>
      )}
      {isStarting && (
        <StartCutoverDialog pipeline={pipeline} warnings={listWarnings(checklist)} onClose={() => setStarting(false)} />
      )}
    </div>
  );
}
