'use client';

import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { Notice } from '@/components/ui/notice';
import type { PipelineSummary } from '@/lib/model/api/pipeline';
import { isElsewhere } from './destination-values';
import type { PipelineValues } from './pipeline-values';

/** Warns of the two edits that cost a new copy. */
export function EditEffects({ pipeline: { destination, publication } }: { pipeline: PipelineSummary }): ReactNode {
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
          The pipeline takes a new slot, and its tables are copied again. One that is excluded from initial sync, is
          larger than the largest automatic copy, or whose deletes are not published keeps its rows, and waits in Error
          until you restart it.
        </Notice>
      )}
    </>
  );
}
