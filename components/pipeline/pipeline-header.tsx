'use client';

import { ArrowRight, ScrollText, Share2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { SampleControls } from '@/components/sample/sample-controls';
import { ShareDialog } from '@/components/share/share-dialog';
import { PageHeader } from '@/components/shell/page-layout';
import { StateBadge } from '@/components/status/state-badge';
import { Button, ButtonLink } from '@/components/ui/button';
import { CopyButton } from '@/components/ui/copy-button';
import { formatDestination } from '@/lib/model/api/destinations';
import type { PipelineSummary } from '@/lib/model/api/pipeline';
import { PIPELINE_STATE_LABELS } from '@/lib/model/state-labels';
import { logsPath, PIPELINES_PATH } from './paths';
import { PipelineControls } from './pipeline-controls';

export function PipelineHeader({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const { id, name, state, sourceName, destination } = pipeline;
  const [sharing, setSharing] = useState(false);
  return (
    <PageHeader
      breadcrumbs={[{ label: 'Replication', href: PIPELINES_PATH }]}
      title={name}
      status={
        <span role="status" aria-label="Pipeline status" className="flex">
          <StateBadge state={PIPELINE_STATE_LABELS[state]} />
        </span>
      }
      description={
        <div className="flex flex-wrap items-center gap-x-4">
          <span className="flex max-w-full min-w-0 items-center gap-1.5">
            <span className="truncate">{sourceName}</span>
            <ArrowRight role="img" aria-label="to" className="size-3 shrink-0" />
            <span className="truncate font-mono text-xs">{formatDestination(destination)}</span>
          </span>
          <span className="flex items-center gap-1">
            ID <span className="font-mono text-xs">{id}</span>
            <CopyButton text={id} label="Copy pipeline ID" className="text-faint size-6 [&_svg]:size-3" />
          </span>
        </div>
      }
      actions={
        <>
          {pipeline.isSample && (
            <div className="flex max-sm:order-last">
              <SampleControls />
            </div>
          )}
          <ButtonLink href={logsPath(id)} icon={<ScrollText className="max-sm:hidden" />}>
            View logs
          </ButtonLink>
          <Button icon={<Share2 className="max-sm:hidden" />} onClick={() => setSharing(true)}>
            Share
          </Button>
          <ShareDialog pipelineId={id} pipelineName={name} open={sharing} onOpenChange={setSharing} />
          <PipelineControls pipeline={pipeline} place="page" />
        </>
      }
    />
  );
}
