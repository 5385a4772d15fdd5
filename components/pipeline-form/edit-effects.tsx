'use client';

import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { addressOf, isSameServer } from '@/components/sources/connection-values';
import { Notice } from '@/components/ui/notice';
import type { PipelineSummary } from '@/lib/model/api/pipeline';
import type { PipelineValues } from './pipeline-values';

/** Warns of the two edits that cost a new copy. */
export function EditEffects({ pipeline: { destination, publication } }: { pipeline: PipelineSummary }): ReactNode {
  const [connection, schemaPrefix, chosenPublication] = useWatch<
    PipelineValues,
    ['connection', 'schemaPrefix', 'publication']
  >({ name: ['connection', 'schemaPrefix', 'publication'] });
  const address = addressOf(connection);
  const isElsewhere = address && (!isSameServer(address, destination) || address.database !== destination.database);
  return (
    <>
      {(isElsewhere || schemaPrefix.trim() !== destination.schemaPrefix) && (
        <Notice role="status" tone="warning" title="A new destination starts from scratch">
          Unless this is the same database and prefix at a new address, the tables selected for initial sync are copied
          again and the others start empty. What was written to the old destination stays there.
        </Notice>
      )}
      {chosenPublication !== publication && (
        <Notice role="status" tone="warning" title="A new publication starts from scratch">
          The pipeline takes a new slot. Tables selected for initial sync are copied again, and the others end up empty.
        </Notice>
      )}
    </>
  );
}
