'use client';

import { useQuery } from '@tanstack/react-query';
import { Replace, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Effect, EffectList } from '@/components/actions/effects';
import { ReadFailure } from '@/components/notices/read-failure';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { Skeleton } from '@/components/ui/skeleton';
import { pipelineSummaryQuery, restartEstimateQuery } from '@/lib/client/queries';
import type { Action } from '@/lib/client/use-action';
import type { DestinationType } from '@/lib/model/api/destinations';
import type { RestartEstimate, RestartScope } from '@/lib/model/api/pipeline';
import { EstimateDetails } from './restart-estimate';

const WHAT_STAYS: Record<DestinationType, string> = {
  postgres: 'Your views, grants and indexes stay.',
  duckdb: 'Your views and indexes stay.',
  clickhouse: 'Your views stay, and so do your indexes unless the columns have changed.',
};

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

/** Confirms anything that replaces destination tables, and only once it can show which. */
export function RecopyDialog<Answer>(props: RecopyDialogProps<Answer>): ReactNode {
  const { pipelineId, scope, verb, description, action, needsTables, onClose, children } = props;
  // Not read again once confirmed, or the dialog would describe the restart's own effects while it closes.
  const query = useQuery({
    ...restartEstimateQuery(pipelineId, scope),
    enabled: !action.isPending && !action.isSuccess,
  });
  const estimate = query.data;
  const type = useQuery(pipelineSummaryQuery(pipelineId)).data?.destination.type;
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
        <Effect icon={<Replace />} lead="Destination data is replaced.">
          The old rows stay readable until the new copy takes their place in one step. {type && WHAT_STAYS[type]}
        </Effect>
        <Effect icon={<ShieldCheck />} lead="The source is untouched.">
          Its tables are only read.
        </Effect>
        {children(estimate)}
      </EffectList>
    </ConfirmDialog>
  );
}
