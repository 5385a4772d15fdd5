'use client';

import { useQuery } from '@tanstack/react-query';
import { Settings2, SkipForward } from 'lucide-react';
import type { ReactNode } from 'react';
import { toast } from 'sonner';
import { Effect } from '@/components/actions/effects';
import { HistoryNotice } from '@/components/failover/history-notice';
import { Sentence } from '@/components/notices/sentence';
import { editPipelinePath } from '@/components/shell/paths';
import { LoadDialog } from '@/components/tables/load-dialog';
import { Link } from '@/components/ui/link';
import { sourceHistoryQuery } from '@/lib/client/failover';
import { pipelineSummaryQuery, recreateSlot } from '@/lib/client/pipelines';
import { useAction } from '@/lib/client/use-action';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';

export function RecreateSlotDialog({ pipelineId, onClose }: { pipelineId: string; onClose: () => void }): ReactNode {
  const action = useAction(() => recreateSlot(pipelineId), {
    onSuccess: () => {
      toast('Recreating the slot');
      onClose();
    },
  });
  const { error, destination } = useQuery(pipelineSummaryQuery(pipelineId)).data ?? {};
  const copies = destination && definitionOf(destination).keepsNoRows;
  // Not read again once confirmed, or the warning would go while the dialog closes.
  const asked = useQuery({ ...sourceHistoryQuery(pipelineId), enabled: !action.isPending && !action.isSuccess });
  const history = asked.data ?? (asked.error && { verdict: 'unknown' as const, reason: asked.error.message });
  return (
    <LoadDialog
      pipelineId={pipelineId}
      method={copies ? 'copy' : 'repair'}
      scope={{ scope: 'all' }}
      verb="Recreate slot"
      description={`Makes a new replication slot and ${copies ? 'copies' : 'repairs'} every table, apart from any that is paused.`}
      action={action}
      replacesSlot
      disabledReason={history ? null : 'The source has not been compared with the destination yet.'}
      lead={
        <>
          {error?.code === 'slot_lost' && (
            <p className="text-muted wrap-anywhere">
              <Sentence text={error.summary} />
            </p>
          )}
          {history && <HistoryNotice history={history} copies={copies} />}
        </>
      }
      onClose={onClose}
    >
      {() => (
        <>
          <Effect icon={<SkipForward />} lead="The pipeline goes on from now.">
            The changes it missed cannot be replayed, but the {copies ? 'copied' : 'repaired'} tables hold their result.
          </Effect>
          <Effect icon={<Settings2 />} lead="This happens once.">
            To have it done whenever the slot is lost, set Invalidated slot behavior in{' '}
            <Link href={editPipelinePath(pipelineId, { advanced: true })} className="link">
              Advanced settings
            </Link>
            .
          </Effect>
        </>
      )}
    </LoadDialog>
  );
}
