'use client';

import { Merge } from 'lucide-react';
import type { ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { Button } from '@/components/ui/button';
import { ErrorNotice } from '@/components/ui/notice';
import { useRoleReason } from '@/lib/client/actor';
import { cascadeNow } from '@/lib/client/pipelines';
import { useAction } from '@/lib/client/use-action';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import { CascadeMetrics, hasWorker } from './cascade-metrics';
import { OpenCommand } from './destination-details';

export function CascadeSection({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const needsOperator = useRoleReason('operator');
  const { id, destination, cascade } = pipeline;
  const ask = useAction(() => cascadeNow(id));
  const { name, hasCascade } = definitionOf(destination);
  if (!hasCascade) return null;
  const isRunning = hasWorker(pipeline);
  return (
    <Section
      title="Cascade"
      description={`Changes are staged first, and merged into the ${name} file every few seconds.`}
      actions={
        <Button
          icon={<Merge />}
          loading={ask.isPending || (isRunning && cascade?.isRequested)}
          disabledReason={needsOperator ?? (isRunning ? null : 'The cascade runs only while the pipeline does.')}
          onClick={() => ask.mutate()}
        >
          Cascade now
        </Button>
      }
    >
      {ask.error && <ErrorNotice error={ask.error} />}
      <CascadeMetrics pipeline={pipeline}>
        <div className="grid grid-cols-1 gap-2 border-t p-4">
          <OpenCommand destination={destination} />
          <p className="text-faint text-xs leading-4.5">
            The file is locked for a moment during each merge, so try again if it is refused. Close it to let new
            changes in.
          </p>
        </div>
      </CascadeMetrics>
    </Section>
  );
}
