'use client';

import { useQuery } from '@tanstack/react-query';
import { Archive, CirclePause, GitCompareArrows, History, Replace, RotateCcw, ShieldCheck, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Effect, EffectList } from '@/components/actions/effects';
import { ReadFailure } from '@/components/notices/read-failure';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { Skeleton } from '@/components/ui/skeleton';
import { pipelineSummaryQuery } from '@/lib/client/pipelines';
import { repairEstimateQuery, restartEstimateQuery } from '@/lib/client/tables';
import type { Action } from '@/lib/client/use-action';
import { formatCountOf } from '@/lib/model/format';
import type { PipelineSummary, RestartEstimate, RestartScope } from '@/lib/model/pipelines/api';
import { definitionOf, whyNotComparable } from '@/lib/model/pipelines/destinations-api';
import type { PipelineState } from '@/lib/model/states';
import type { LoadMethod } from '@/lib/model/tables/load';
import { EstimateDetails } from './restart-estimate';
import { TableLinks } from './table-link';

interface EffectsProps {
  estimate: RestartEstimate;
  pipeline: PipelineSummary;
  replacesSlot: boolean;
}

const keepsDeleted = ({ keep }: RestartEstimate['tables'][number]): boolean => keep === 'deleted';

function KeptEffects({ estimate: { tables }, pipeline }: Omit<EffectsProps, 'replacesSlot'>): ReactNode {
  const [marking, recording] = [tables.filter(keepsDeleted), tables.filter(({ keep }) => keep === 'history')];
  return (
    <>
      {marking.length > 0 && (
        <Effect icon={<Archive />} lead="Kept rows stay.">
          In <TableLinks tables={marking} pipelineId={pipeline.id} />, a row that the source no longer has is marked as
          deleted, and none is erased.
        </Effect>
      )}
      {recording.length > 0 && (
        <Effect icon={<History />} lead="History stays.">
          That of <TableLinks tables={recording} pipelineId={pipeline.id} /> gets a gap, followed by the rows that
          differ.
        </Effect>
      )}
    </>
  );
}

function RestartEffects({ estimate, pipeline }: EffectsProps): ReactNode {
  const { restart, keepsNoRows } = definitionOf(pipeline.destination);
  const { lead, detail } = restart;
  const removesRows = estimate.tables.length === 0 || !estimate.tables.every(keepsDeleted);
  return (
    <>
      <Effect icon={<Replace />} lead={lead}>
        {removesRows ? detail : 'The live rows are made equal to those on the source.'}
      </Effect>
      {removesRows && estimate.publishesDeletes === false && (
        <Effect icon={<Trash2 />} lead="Rows that were deleted on the source are removed.">
          The publication leaves out deletes, so the destination may hold their only copy.
          {!keepsNoRows && ' A repair would keep them.'}
        </Effect>
      )}
      <Effect icon={<ShieldCheck />} lead="The source is untouched.">
        {keepsNoRows
          ? 'Its tables are only read, and writes to them go on.'
          : 'Every row is read and sent, where a repair sends only those that differ.'}
      </Effect>
    </>
  );
}

function RepairEffects({ estimate: { tables, publishesDeletes }, pipeline, replacesSlot }: EffectsProps): ReactNode {
  const repaired = tables.filter(({ method }) => method === 'repair');
  const copied = tables.filter(({ method, endsUpEmpty }) => method === 'copy' && !endsUpEmpty);
  return (
    <>
      {repaired.length > 0 && (
        <Effect icon={<GitCompareArrows />} lead="Only the rows that differ are written.">
          They are found by comparing hashes, and are added or changed.
          {publishesDeletes !== false &&
            !repaired.every(keepsDeleted) &&
            ' Rows that only the destination has are removed.'}{' '}
          Where most rows differ, the table is copied instead.
        </Effect>
      )}
      {repaired.length > 0 && publishesDeletes === false && (
        <Effect icon={<Archive />} lead="A repair removes no row.">
          The publication leaves out deletes, so rows that only the destination has are kept. Only Restart replication
          removes them.
        </Effect>
      )}
      {copied.length > 0 && (
        <Effect icon={<Replace />} lead={`${formatCountOf(copied.length, 'table is', 'tables are')} copied in full.`}>
          A repair is not possible for <TableLinks tables={copied} pipelineId={pipeline.id} />, as it needs a finished
          copy with the same key and column types.
          {!replacesSlot && ' A copy that is under way goes on.'}
        </Effect>
      )}
      <Effect icon={<ShieldCheck />} lead="The source is untouched.">
        Its tables are only read, and writes to them go on.
      </Effect>
    </>
  );
}

const METHODS = {
  copy: { estimateQuery: restartEstimateQuery, Effects: RestartEffects, nothingToDo: 'There is no table to restart.' },
  repair: { estimateQuery: repairEstimateQuery, Effects: RepairEffects, nothingToDo: 'There is no table to repair.' },
};

interface LoadDialogProps<Answer> {
  pipelineId: string;
  method: LoadMethod;
  scope: RestartScope;
  /** The title, and the button's label. */
  verb: string;
  description: string;
  action: Action<Answer, void>;
  /** It replaces the main slot. That cannot be undone, and has a point even with no tables. */
  replacesSlot?: boolean;
  /** Goes above all else. */
  lead?: ReactNode;
  disabledReason?: string | null;
  onClose: () => void;
  /** Further Effects. */
  children: (estimate: RestartEstimate, pipelineState: PipelineState) => ReactNode;
}

/** Confirms anything that copies or repairs tables, and only once it can show which way each will go. */
export function LoadDialog<Answer>(props: LoadDialogProps<Answer>): ReactNode {
  const { pipelineId, method, scope, verb, description, action, replacesSlot = false, onClose, children } = props;
  const { estimateQuery, Effects, nothingToDo } = METHODS[method];
  // Not read again once confirmed, or the dialog would describe the request's own effects while it closes.
  const query = useQuery({ ...estimateQuery(pipelineId, scope), enabled: !action.isPending && !action.isSuccess });
  const estimate = query.data;
  const pipeline = useQuery(pipelineSummaryQuery(pipelineId)).data;
  // A selection on Ingests can ask for a repair of any pipeline's tables.
  const uncomparable = method === 'repair' && pipeline ? whyNotComparable(pipeline.destination) : null;
  const whyNot = uncomparable ?? (!replacesSlot && estimate?.tables.length === 0 ? nothingToDo : props.disabledReason);
  return (
    <ConfirmDialog
      verb={verb}
      description={description}
      onClose={onClose}
      danger={replacesSlot || method === 'copy' || estimate?.tables.some(({ endsUpEmpty }) => endsUpEmpty)}
      disabledReason={estimate && pipeline ? whyNot : 'The affected tables have not been read yet.'}
      onConfirm={() => action.mutate()}
      pending={action.isPending}
      error={action.error}
    >
      {props.lead}
      {uncomparable ? (
        <p className="text-muted">{uncomparable} Restart these tables to send their rows again.</p>
      ) : estimate && pipeline ? (
        <>
          <EstimateDetails pipeline={pipeline} estimate={estimate} />
          <EffectList>
            <Effects {...{ estimate, pipeline, replacesSlot }} />
            <KeptEffects {...{ estimate, pipeline }} />
            {estimate.interruptedCopies.length > 0 && (
              <Effect icon={<RotateCcw />} lead="Unfinished work starts over:">
                the copy or repair of <TableLinks tables={estimate.interruptedCopies} pipelineId={pipeline.id} />.
              </Effect>
            )}
            {estimate.tables.some(({ staysPaused }) => staysPaused) && (
              <Effect icon={<CirclePause />} lead="Paused tables stay paused.">
                Each keeps its rows as they are, and is {method === 'copy' ? 'copied' : 'repaired or copied'} when you
                resume it. No WAL is kept for it meanwhile.
              </Effect>
            )}
            {children(estimate, pipeline.state)}
          </EffectList>
        </>
      ) : query.error ? (
        <ReadFailure query={query} />
      ) : (
        <Skeleton className="h-64 rounded-lg" />
      )}
    </ConfirmDialog>
  );
}
