'use client';

import { useQuery } from '@tanstack/react-query';
import { CirclePause, Replace, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Effect, EffectList } from '@/components/actions/effects';
import { ReadFailure } from '@/components/notices/read-failure';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { Skeleton } from '@/components/ui/skeleton';
import { pipelineSummaryQuery } from '@/lib/client/pipelines';
import { restartEstimateQuery } from '@/lib/client/tables';
import type { Action } from '@/lib/client/use-action';
import type { RestartEstimate, RestartScope } from '@/lib/model/pipelines/api';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import { EstimateDetails } from './restart-estimate';

interface RecopyDialogProps<Answer> {
  pipelineId: string;
  scope: RestartScope;
  /** The title, and the button's label. */
  verb: string;
  description: string;
  action: Action<Answer, void>;
  /** Whether there is a point in confirming with no tables. */
  needsTables: boolean;
  onClose: () => void;
  /** Further Effects. */
  children: (estimate: RestartEstimate | undefined) => ReactNode;
}

/** Confirms anything that copies tables again, and only once it can show which. */
export function RecopyDialog<Answer>(props: RecopyDialogProps<Answer>): ReactNode {
  const { pipelineId, scope, verb, description, action, needsTables, onClose, children } = props;
  // Not read again once confirmed, or the dialog would describe the restart's own effects while it closes.
  const query = useQuery({
    ...restartEstimateQuery(pipelineId, scope),
    enabled: !action.isPending && !action.isSuccess,
  });
  const estimate = query.data;
  const destination = useQuery(pipelineSummaryQuery(pipelineId)).data?.destination;
  const restart = destination && definitionOf(destination).restart;
  const nothingToDo = needsTables && estimate?.tables.length === 0 ? 'There is no table to restart.' : null;
  return (
    <ConfirmDialog
      verb={verb}
      description={description}
      onClose={onClose}
      danger
      disabledReason={estimate ? nothingToDo : 'The affected tables have not been read yet.'}
      onConfirm={() => action.mutate()}
      pending={action.isPending}
      error={action.error}
    >
      {estimate ? (
        <EstimateDetails pipelineId={pipelineId} estimate={estimate} />
      ) : query.error ? (
        <ReadFailure query={query} />
      ) : (
        <Skeleton className="h-27.5 rounded-lg" />
      )}
      <EffectList>
        <Effect icon={<Replace />} lead={restart?.lead ?? 'Destination data is replaced.'}>
          {restart?.detail}
        </Effect>
        <Effect icon={<ShieldCheck />} lead="The source is untouched.">
          Its tables are only read, each in full.
        </Effect>
        {estimate?.tables.some(({ staysPaused }) => staysPaused) && (
          <Effect icon={<CirclePause />} lead="Paused tables stay paused.">
            Each keeps its rows as they are, and is copied when you resume it. No WAL is kept for it meanwhile.
          </Effect>
        )}
        {children(estimate)}
      </EffectList>
    </ConfirmDialog>
  );
}
