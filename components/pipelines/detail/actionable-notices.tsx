'use client';

import { useQueryStates } from 'nuqs';
import { useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { PipelineNotices } from '@/components/notices/pipeline-notices';
import { editSourcePath, logsPath, TABLES_ANCHOR } from '@/components/shell/paths';
import { countTables } from '@/components/tables/table-counts';
import { Button, ButtonLink } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import { DifferenceActions } from '@/components/verification/difference-actions';
import { useRoleReason } from '@/lib/client/actor';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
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
    source_unreachable: (
      <ButtonLink size="sm" href={editSourcePath(pipeline.sourceId)} disabledReason={needsAdmin}>
        Edit source
      </ButtonLink>
    ),
  };
  return (
    <>
      <PipelineNotices pipeline={pipeline} actionFor={(code) => actions[code]}>
        {children}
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
