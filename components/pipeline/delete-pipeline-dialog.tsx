'use client';

import { ShieldCheck, Trash2, Unplug } from 'lucide-react';
import { useRouter } from 'next/navigation';
import type { ReactNode } from 'react';
import { toast } from 'sonner';
import { Code } from '@/components/ui/code';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { deletePipeline } from '@/lib/client/actions';
import { useAction } from '@/lib/client/use-action';
import type { PipelineSummary } from '@/lib/model/api/pipeline';
import { Effect, EffectList } from './effects';
import { PIPELINES_PATH } from './paths';

interface DeletePipelineDialogProps {
  pipeline: PipelineSummary;
  /** It was opened on the pipeline's own page. */
  leavesPage: boolean;
  onClose: () => void;
}

export function DeletePipelineDialog({ pipeline, leavesPage, onClose }: DeletePipelineDialogProps): ReactNode {
  const router = useRouter();
  const action = useAction(() => deletePipeline(pipeline.id), {
    leavesPage,
    onSuccess: () => {
      toast('Deleted pipeline', { description: pipeline.name });
      if (leavesPage) router.replace(PIPELINES_PATH);
    },
  });
  return (
    <ConfirmDialog
      open
      onOpenChange={onClose}
      title="Delete pipeline"
      confirmLabel="Delete pipeline"
      danger
      typedName={pipeline.name}
      onConfirm={() => action.mutate()}
      pending={action.isPending || action.isSuccess}
      error={action.error}
    >
      <EffectList>
        <Effect icon={<Trash2 />} lead="This cannot be undone.">
          The pipeline is stopped, and its replication slots and saved state are removed. A new pipeline would have to
          copy every table again.
        </Effect>
        {pipeline.isSample ? (
          <Effect icon={<Unplug />} lead="The sample goes with it.">
            Its databases are removed too.
          </Effect>
        ) : (
          <>
            <Effect icon={<ShieldCheck />} lead="Your data stays.">
              The source’s tables, the publication <Code>{pipeline.publication}</Code> and the rows in the destination
              are left as they are.
            </Effect>
            <Effect icon={<Unplug />} lead="If the source cannot be reached,">
              its slots stay listed with the SQL that drops them, and Tailrace keeps trying.
            </Effect>
          </>
        )}
      </EffectList>
    </ConfirmDialog>
  );
}
