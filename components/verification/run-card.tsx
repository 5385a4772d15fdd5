'use client';

import type { ReactNode } from 'react';
import { Sentence } from '@/components/notices/sentence';
import { PageState } from '@/components/status/state-badge';
import { RelativeTime } from '@/components/status/time';
import { countTables } from '@/components/tables/table-counts';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { ErrorNotice, Notice } from '@/components/ui/notice';
import { Progress } from '@/components/ui/progress';
import { Explained } from '@/components/ui/tooltip';
import { useRoleReason } from '@/lib/client/actor';
import { useAction } from '@/lib/client/use-action';
import { cancelVerification } from '@/lib/client/verification';
import { actorLabel } from '@/lib/model/access/actor';
import { formatCount, formatCountOf, formatDuration } from '@/lib/model/format';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import type { VerificationSummary } from '@/lib/model/verification/api';
import { verificationLabel } from '@/lib/model/verification/labels';
import { countVerdicts, describeOutcome } from './outcome';

interface RunProps {
  pipeline: PipelineSummary;
  run: VerificationSummary;
}

function describeProgress({ pipeline, run }: RunProps): string {
  if (pipeline.state !== 'running') return 'Waiting for the pipeline to run';
  if (run.lsn === null) return 'Bringing both sides to the same WAL position';
  const compared = countVerdicts(run);
  const total = Math.max(compared, countTables(pipeline.tableCounts));
  return `Compared ${formatCount(compared)} of ${formatCountOf(total, 'table')}`;
}

export function RunCard({ pipeline, run }: RunProps): ReactNode {
  const { state, startedAt, endedAt, by, lsn, progress, error } = run;
  const cancel = useAction(() => cancelVerification(pipeline.id, run.id));
  const needsOperator = useRoleReason('operator');
  const isRunning = state === 'running';
  return (
    <Card className="flex flex-col gap-3 p-4">
      <div className="flex flex-wrap items-start justify-between gap-x-4 gap-y-2">
        <div className="min-w-0 flex-1 basis-64">
          <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
            <PageState label="Verification status" state={verificationLabel(run)} />
            <h3 className="text-base font-medium">
              {isRunning ? describeProgress({ pipeline, run }) : describeOutcome(run)}
            </h3>
          </div>
          <div className="text-faint mt-1.5 flex flex-wrap gap-x-4 gap-y-0.5">
            <span className="min-w-0 wrap-anywhere">
              Started <RelativeTime at={startedAt} /> by {by ? actorLabel(by) : 'the schedule'}
            </span>
            {endedAt && <span>Took {formatDuration(Date.parse(endedAt) - Date.parse(startedAt))}</span>}
            {lsn && (
              <span>
                <Explained explanation="Both sides are read as they stood at one position in the source’s WAL. A long verification moves on to later ones, and this is the latest.">
                  Position
                </Explained>{' '}
                <span className="font-mono text-xs">{lsn}</span>
              </span>
            )}
          </div>
        </div>
        {isRunning && (
          <Button size="sm" disabledReason={needsOperator} loading={cancel.isPending} onClick={() => cancel.mutate()}>
            Cancel verification
          </Button>
        )}
      </div>
      {isRunning && (
        <div className="flex items-center gap-3">
          <Progress label="Verification" fraction={lsn === null ? null : progress} className="flex-1" />
          <span className="text-faint w-8 text-right text-xs">{lsn !== null && `${Math.floor(progress * 100)}%`}</span>
        </div>
      )}
      {isRunning && cancel.error && <ErrorNotice error={cancel.error} />}
      {error && (
        <Notice tone="warning" title={<Sentence text={error.message} />}>
          {error.hint && <Sentence text={error.hint} />}
        </Notice>
      )}
    </Card>
  );
}
