import { useQuery } from '@tanstack/react-query';
import { Hourglass, RotateCcw, ShieldCheck, Trash2, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Effect, EffectList } from '@/components/actions/effects';
import { PIPELINES_PATH } from '@/components/shell/paths';
import { Code } from '@/components/ui/code';
import { failoverReadinessQuery } from '@/lib/client/failover';
import { deletePipeline } from '@/lib/client/pipelines';
import { formatBytes } from '@/lib/model/format';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { DESTINATION_NAMES } from '@/lib/model/pipelines/destinations-api';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';

interface DeletePipelineDialogProps {
  pipeline: PipelineSummary;
  /** It was opened on the pipeline's own page. */
  leavesPage: boolean;
  onClose: () => void;
}

export function DeletePipelineDialog({ pipeline, leavesPage, onClose }: DeletePipelineDialogProps): ReactNode {
  const kind = DESTINATION_NAMES[pipeline.destination.type];
  const stagedBytes = pipeline.cascade?.stagedBytes ?? 0;
  // Read once, since the pipeline is about to go.
  const readiness = useQuery({
    ...failoverReadinessQuery(pipeline.id),
    refetchInterval: false,
    enabled: ({ state }) => !state.data,
  }).data;
  return (
    <ActionDialog
      danger
      verb="Delete pipeline"
      done="Deleted pipeline"
      subject={pipeline.name}
      typedName={pipeline.name}
      request={() => deletePipeline(pipeline.id)}
      leadsTo={leavesPage ? PIPELINES_PATH : undefined}
      onClose={onClose}
    >
      <EffectList>
        <Effect icon={<Trash2 />} lead="This cannot be undone.">
          {pipeline.state === 'finished'
            ? 'The record of the cutover is removed, and Tailrace stops watching the old database for writes. If that is read-only, it stays so.'
            : 'The pipeline is stopped, and its replication slots and saved state are removed. A new pipeline would have to copy every table again.'}
        </Effect>
        {stagedBytes > 0 && (
          <Effect icon={<Hourglass />} lead={`${formatBytes(stagedBytes)} of changes are not in the ${kind} file yet.`}>
            Those that cannot be merged as it stops, as while a reader has the file open, are discarded.
          </Effect>
        )}
        {pipeline.isSample ? (
          <Effect icon={<Unplug />} lead="The sample goes with it.">
            Its two databases are removed too, with all that is in them. This is refused while a pipeline of yours uses
            them.
          </Effect>
        ) : (
          <>
            <Effect icon={<ShieldCheck />} lead="Your data stays.">
              The source’s tables, the publication <Code>{pipeline.publication}</Code> and the rows in the destination
              are left as they are.
            </Effect>
            {readiness?.mayBeKeptByPatroni && (
              <Effect icon={<RotateCcw />} lead="If Patroni keeps its slot,">
                first remove <Code>{mainSlotName(pipeline.id)}</Code> from Patroni’s <Code>slots</Code>. Otherwise
                Patroni makes the slot again, and it retains WAL for ever.
              </Effect>
            )}
            <Effect icon={<Unplug />} lead="If the source cannot be reached,">
              its slots stay listed with the SQL that drops them, and Tailrace keeps trying.
            </Effect>
          </>
        )}
      </EffectList>
    </ActionDialog>
  );
}
