'use client';

import { useQueryStates } from 'nuqs';
import { useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { PagingNotices } from '@/components/alerts/paging-notices';
import { LockNotices } from '@/components/monitoring/workload/lock-notices';
import { AcknowledgeButton } from '@/components/moves/cutover-dialogs';
import { PipelineNotices } from '@/components/notices/pipeline-notices';
import { HeldFindingActions } from '@/components/rules/held-columns';
import { editPipelinePath, editSourcePath, logsPath, TABLES_ANCHOR } from '@/components/shell/paths';
import { countTables } from '@/components/tables/table-counts';
import { Button, ButtonLink } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import { DifferenceActions } from '@/components/verification/difference-actions';
import { RaiseBudgetButton } from '@/components/wal-budget/raise-budget-button';
import { useRoleReason } from '@/lib/client/actor';
import type { Finding, PipelineSummary } from '@/lib/model/pipelines/api';
import type { TableState } from '@/lib/model/states';
import { hasLostSlot } from './commands';
import { PIPELINE_VIEW } from './pipeline-view';
import { RecreateSlotDialog } from './recreate-slot-dialog';

function isUnstarted({ state, slot, findings, tableCounts }: PipelineSummary): boolean {
  const allQueued = tableCounts.queued === countTables(tableCounts);
  return state === 'stopped' && slot.status === 'unknown' && findings.length === 0 && allQueued;
}

/** A pipeline's notices, each with the button that leads to its cure. */
export function ActionableNotices({
  pipeline,
  children,
}: {
  pipeline: PipelineSummary;
  children: ReactNode;
}): ReactNode {
  const needsOperator = useRoleReason('operator');
  const needsAdmin = useRoleReason('admin');
  const [recreating, setRecreating] = useState(false);
  const [, setView] = useQueryStates(PIPELINE_VIEW);

  function showTables(state: TableState): void {
    // The list must be on the page before it can be scrolled to.
    flushSync(() => void setView({ tab: 'overview', state, search: '', page: 1 }));
    document.getElementById(TABLES_ANCHOR)?.focus();
  }

  const editSource = (
    <ButtonLink size="sm" href={editSourcePath(pipeline.sourceId)} disabledReason={needsAdmin}>
      Edit source
    </ButtonLink>
  );
  const actions: Record<string, ReactNode> = {
    slot_lost: hasLostSlot(pipeline) && (
      <Button variant="primary" size="sm" disabledReason={needsOperator} onClick={() => setRecreating(true)}>
        Recreate slot
      </Button>
    ),
    pipeline_failed: (
      <ButtonLink size="sm" href={`${logsPath(pipeline.id)}&level=error`}>
        View errors
      </ButtonLink>
    ),
    table_failed: (
      <Button size="sm" onClick={() => showTables('error')}>
        Show failed tables
      </Button>
    ),
    tables_paused: (
      <Button size="sm" onClick={() => showTables('paused')}>
        Show paused tables
      </Button>
    ),
    copy_starting_over: (
      <ButtonLink size="sm" href={logsPath(pipeline.id)}>
        View logs
      </ButtonLink>
    ),
    data_differs: <DifferenceActions pipelineId={pipeline.id} />,
    old_database_written: <AcknowledgeButton pipeline={pipeline} of="writes" />,
    source_frozen: <AcknowledgeButton pipeline={pipeline} of="freeze" />,
    source_unreachable: editSource,
    source_is_standby: editSource,
    slot_at_risk: pipeline.walBudget.obstacles.length > 0 && (
      <ButtonLink size="sm" href={editPipelinePath(pipeline.id, { advanced: true })} disabledReason={needsAdmin}>
        Set a WAL budget
      </ButtonLink>
    ),
  };
  function actionFor(code: string, finding?: Finding): ReactNode {
    if (code === 'columns_held') return <HeldFindingActions pipeline={pipeline} tables={finding?.tables} />;
    return finding?.raiseBudgetToBytes === undefined ? actions[code] : <RaiseBudgetButton finding={finding} />;
  }
  return (
    <>
      <PipelineNotices
        pipeline={pipeline}
        actionFor={actionFor}
        last={<PagingNotices of={{ pipelineId: pipeline.id, sourceId: pipeline.sourceId }} />}
      >
        {children}
        <LockNotices pipeline={pipeline} />
        {isUnstarted(pipeline) && (
          <Notice tone="neutral" title="Nothing has been replicated yet">
            Starting the pipeline creates its slot on the source and begins the initial sync. Until then there is
            nothing to measure.
          </Notice>
        )}
      </PipelineNotices>
      {recreating && <RecreateSlotDialog pipelineId={pipeline.id} onClose={() => setRecreating(false)} />}
    </>
  );
}
