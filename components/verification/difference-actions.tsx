'use client';

import { useQuery } from '@tanstack/react-query';
import { useQueryStates } from 'nuqs';
import { useState, type ReactNode } from 'react';
import { PIPELINE_VIEW } from '@/components/pipelines/detail/pipeline-view';
import { TableRequestDialog } from '@/components/tables/table-request-dialog';
import { Button } from '@/components/ui/button';
import { useRoleReason } from '@/lib/client/actor';
import { differentTablesQuery, verificationsQuery } from '@/lib/client/verification';
import type { TableName } from '@/lib/model/tables/table-name';
import { VERIFICATION_VIEW } from './verification-view';

const VIEW = { tab: PIPELINE_VIEW.tab, ...VERIFICATION_VIEW };

/** The buttons of the notice that says data differs. */
export function DifferenceActions({ pipelineId }: { pipelineId: string }): ReactNode {
  const [view, setView] = useQueryStates(VIEW);
  const { data: runs } = useQuery(verificationsQuery(pipelineId));
  const { data: tables } = useQuery(differentTablesQuery(pipelineId));
  // Fixed when the dialog opens, so that it repairs what it showed.
  const [chosen, setChosen] = useState<TableName[] | null>(null);
  const needsOperator = useRoleReason('operator');
  const latest = runs?.find(({ counts }) => counts.different > 0);
  const isShown = view.tab === 'verification' && (view.run ?? runs?.[0]?.id) === latest?.id;
  const show = (): void =>
    void setView({ tab: 'verification', run: latest?.id ?? null, result: null, runSearch: '', runPage: 1 });
  const noTables = tables ? 'They are being repaired or copied.' : 'The tables have not been read yet.';
  return (
    <>
      {!isShown && (
        <Button size="sm" onClick={show}>
          Show differences
        </Button>
      )}
      <Button
        size="sm"
        disabledReason={needsOperator ?? (tables?.length ? null : noTables)}
        onClick={() => setChosen(tables ?? null)}
      >
        Repair tables that differ
      </Button>
      {chosen && (
        <TableRequestDialog
          pipelineId={pipelineId}
          request={{ method: 'repair', scope: { scope: 'tables', tables: chosen } }}
          onClose={() => setChosen(null)}
        />
      )}
    </>
  );
}
