'use client';

import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { usePublications } from '@/components/publications/use-publications';
import { Notice } from '@/components/ui/notice';
import { pipelineTablesQuery } from '@/lib/client/tables';
import { MAX_TABLES } from '@/lib/model/api/requests';
import { formatCountOf } from '@/lib/model/format';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import { isInInitialSync } from '@/lib/model/pipelines/settings';
import { isElsewhere } from './destination-values';
import { initialSyncOf, type PipelineValues } from './pipeline-values';
import { TableNames } from './table-names';

/** The tables that hold new changes only, and that the form now includes in the initial sync. */
function JoiningInitialSync({ pipeline, values }: { pipeline: PipelineSummary; values: PipelineValues }): ReactNode {
  const selection = initialSyncOf(values.initialSync);
  const enabled = JSON.stringify(selection) !== JSON.stringify(pipeline.settings.initialSync);
  const page = useQuery({
    ...pipelineTablesQuery(pipeline.id, { limit: MAX_TABLES }),
    refetchInterval: false,
    enabled,
  });
  const omitsDeletes = usePublications().chosen?.operations.includes('delete') === false;
  const joining = page.data?.tables.filter((table) => !table.inInitialSync && isInInitialSync(selection, table)) ?? [];
  if (!enabled || joining.length === 0) return null;
  const count = formatCountOf(joining.length, 'table');
  return (
    <Notice
      role="status"
      tone="warning"
      title={omitsDeletes ? `${count} will need a restart` : `${count} will be copied`}
    >
      <p>
        {omitsDeletes
          ? 'The publication leaves out deletes, so a copy could remove rows that only the destination still has. A table that started empty gets new changes only, until you restart it.'
          : 'A table that started empty is copied in full when it joins the initial sync, whatever its size. The source’s rows replace those at the destination.'}
      </p>
      <TableNames tables={joining} />
    </Notice>
  );
}

/** Warns of the edits that cost a new copy. */
export function EditEffects({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const { destination, publication } = pipeline;
  const values = useWatch<PipelineValues>() as PipelineValues;
  return (
    <>
      {isElsewhere(values, destination) && (
        <Notice role="status" tone="warning" title="A new destination starts from scratch">
          Unless this is the same place at a new address, the tables selected for initial sync are copied again and the
          others start empty. What was written to the old destination stays there.
        </Notice>
      )}
      {values.publication !== publication && (
        <Notice role="status" tone="warning" title="A new publication starts from scratch">
          The pipeline takes a new slot, and{' '}
          {definitionOf({ type: values.destinationType }).keepsNoRows
            ? 'sends every table’s rows again.'
            : 'repairs the tables that the destination already has. The others are copied.'}{' '}
          One that is excluded from initial sync, is larger than the largest automatic copy, or whose deletes are not
          published keeps its rows, and waits in Error until you restart it.
        </Notice>
      )}
      {!isElsewhere(values, destination) && values.publication === publication && (
        <JoiningInitialSync pipeline={pipeline} values={values} />
      )}
    </>
  );
}
