import { useState, type ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { RelativeTime } from '@/components/status/time';
import { Button } from '@/components/ui/button';
import { CodeBlock } from '@/components/ui/code';
import { Notice } from '@/components/ui/notice';
import { useRoleReason } from '@/lib/client/actor';
import { dismissLeftover } from '@/lib/client/pipelines';
import type { LeftoverSlots } from '@/lib/model/pipelines/api';
import { NextStep } from './failure-details';

export function LeftoverNotice({ leftover }: { leftover: LeftoverSlots }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const { pipelineId, pipelineName, sourceName, dropSql, lastError, isSourceDeleted, deletedAt } = leftover;
  const [confirming, setConfirming] = useState(false);

  return (
    <Notice
      tone="warning"
      title={`A pipeline that has ended left its slots on ${sourceName}`}
      action={
        <Button size="sm" disabledReason={needsAdmin} onClick={() => setConfirming(true)}>
          Stop clean-up
        </Button>
      }
    >
      <p>
        “{pipelineName}” was deleted or finished <RelativeTime at={deletedAt} />. The source keeps WAL for its slots
        until they are dropped.
      </p>
      {lastError && !isSourceDeleted && <p className="font-mono text-xs leading-4.5">{lastError}</p>}
      <NextStep>
        {isSourceDeleted
          ? 'The source was deleted, so Tailrace cannot drop them. Connect that database again, or run this there.'
          : 'Tailrace keeps trying. If the password or the address has changed, edit the source. To drop them yourself, run this on the source.'}
      </NextStep>
      <CodeBlock code={dropSql} copyLabel="Copy SQL" className="bg-surface" />
      {confirming && (
        <ActionDialog
          danger
          verb="Stop clean-up"
          done="Stopped clean-up"
          subject={pipelineName}
          request={() => dismissLeftover(pipelineId)}
          onClose={() => setConfirming(false)}
        >
          <p className="text-muted wrap-anywhere">
            Tailrace will forget these slots. Do this only if {sourceName} is gone for good or you have dropped them
            yourself: a forgotten slot can fill the source’s disk.
          </p>
          <CodeBlock code={dropSql} copyLabel="Copy SQL" />
        </ActionDialog>
      )}
    </Notice>
  );
}
