// A cutover that is running or has failed. Its title always says whether the source takes writes.
import { useState, type ReactNode } from 'react';
import { CauseNotice } from '@/components/notices/failure-details';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { CodeBlock } from '@/components/ui/code';
import { Disclosure } from '@/components/ui/details';
import { ErrorNotice } from '@/components/ui/notice';
import { useRoleReason } from '@/lib/client/actor';
import { cancelCutover } from '@/lib/client/cutover';
import { useAction } from '@/lib/client/use-action';
import { formatDuration } from '@/lib/model/format';
import type { Cutover } from '@/lib/model/moves/api';
import { STEPS_BEFORE_DONE } from '@/lib/model/moves/cutover';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { FreezeSourceDialog } from './cutover-dialogs';
import { CutoverHeading, wasCancelled } from './cutover-heading';
import { CutoverSteps, Elapsed } from './cutover-steps';

const stopWrites = ({ steps }: Cutover): string | undefined => steps.find(({ name }) => name === 'stop_writes')?.state;

function describeWrites(cutover: Cutover): { title: ReactNode; text: string } {
  const { frozenAt, freezeSource, error } = cutover;
  if (frozenAt) {
    return {
      title: (
        <>
          Writes have been paused for <Elapsed since={frozenAt} />
        </>
      ),
      text: error
        ? 'The cutover is ending, and is giving the source its writes back.'
        : 'The source is read-only. Do not use the new database until the cutover is done.',
    };
  }
  if (error) return { title: 'The cutover is ending', text: 'Tailrace has not frozen the source.' };
  if (freezeSource)
    return { title: 'Writes go on as usual', text: 'Tailrace freezes the source as soon as the first step has ended.' };
  if (stopWrites(cutover) === 'pending')
    return { title: 'Writes can go on for now', text: 'Stop the writers once the first step has ended.' };
  if (stopWrites(cutover) === 'running')
    return {
      title: 'Stop the writers now',
      text: 'The cutover goes on once nothing has been written to the source for 11 s.',
    };
  return { title: 'Keep the writers stopped', text: 'A write to the source now would fail the cutover.' };
}

export function RunningCutover({ pipeline, cutover }: { pipeline: PipelineSummary; cutover: Cutover }): ReactNode {
  const [isFreezing, setFreezing] = useState(false);
  const cancel = useAction(() => cancelCutover(pipeline.id));
  const needsAdmin = useRoleReason('admin');
  const { error, freezeSource, steps } = cutover;
  const { title, text } = describeWrites(cutover);
  const offersFreeze = !freezeSource && !error && stopWrites(cutover) !== 'done';
  return (
    <Card>
      <CutoverHeading
        cutover={cutover}
        title={title}
        text={text}
        actions={
          <>
            {offersFreeze && (
              <Button disabledReason={needsAdmin} onClick={() => setFreezing(true)}>
                Freeze source
              </Button>
            )}
            <Button
              loading={cancel.isPending}
              disabledReason={needsAdmin ?? (error && 'It is already ending.')}
              onClick={() => cancel.mutate()}
            >
              Cancel cutover
            </Button>
          </>
        }
      >
        {error && !wasCancelled(cutover) && <CauseNotice cause={error} />}
        {cancel.error && <ErrorNotice error={cancel.error} />}
      </CutoverHeading>
      <CutoverSteps label="Steps" steps={steps.slice(0, STEPS_BEFORE_DONE.length)} />
      {isFreezing && offersFreeze && <FreezeSourceDialog pipeline={pipeline} onClose={() => setFreezing(false)} />}
    </Card>
  );
}

function describeOutcome({ stillFrozen, frozenAt, writesPausedMs, thawSql }: Cutover): {
  title: string;
  text: string;
  sql?: string | null;
} {
  if (stillFrozen)
    return {
      title: 'The source is still read-only',
      text: 'Tailrace goes on trying to give it its writes back. The notice above has the SQL.',
    };
  if (!frozenAt)
    return {
      title: 'The source was not frozen',
      text: 'It is still the database to use. If you stopped the writers, start them again.',
    };
  if (writesPausedMs === null)
    return {
      title: 'The source may still be read-only',
      text: 'Tailrace has not given it its writes back. Unless someone has, run this there, and have your clients connect again.',
      sql: thawSql,
    };
  return {
    title: 'The source has its writes back',
    text: `It is still the database to use. Writes were paused for ${formatDuration(writesPausedMs)}.`,
  };
}

export function FailedCutover({ cutover }: { cutover: Cutover }): ReactNode {
  const { error, steps } = cutover;
  const { title, text, sql } = describeOutcome(cutover);
  return (
    <Card>
      <CutoverHeading cutover={cutover} title={title} text={text}>
        {sql && <CodeBlock code={sql} copyLabel="Copy SQL" />}
        {error && !wasCancelled(cutover) && <CauseNotice cause={error} />}
      </CutoverHeading>
      <Disclosure summary="How far it got" className="py-2.5 *:[summary]:mx-4">
        <CutoverSteps label="Steps" steps={steps.slice(0, STEPS_BEFORE_DONE.length)} />
      </Disclosure>
    </Card>
  );
}
