import { ArrowRight, ScrollText, Share2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useTimeRange } from '@/components/monitoring/use-time-range';
import { SampleControls } from '@/components/sample/sample-controls';
import { PageHeader } from '@/components/shell/page-layout';
import { logsPath, ROOT_CRUMB } from '@/components/shell/paths';
import { PageState } from '@/components/status/state-badge';
import { ShareDialog } from '@/components/support/share-dialog';
import { Tag } from '@/components/ui/badge';
import { Button, ButtonLink } from '@/components/ui/button';
import { Link } from '@/components/ui/link';
import { sourceReplicationPath } from '@/lib/model/monitoring/replication-paths';
import { followedRange } from '@/lib/model/monitoring/time-range';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { formatDestination } from '@/lib/model/pipelines/destinations-api';
import { PIPELINE_STATE_LABELS } from '@/lib/model/state-labels';
import { PipelineControls } from './pipeline-controls';
import { PipelineId } from './pipeline-id';

export function PipelineHeader({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const { id, name, state, sourceName, destination } = pipeline;
  const [range] = useTimeRange();
  const [sharing, setSharing] = useState(false);
  return (
    <PageHeader
      breadcrumbs={[ROOT_CRUMB]}
      title={name}
      status={
        <>
          <PageState label="Pipeline status" state={PIPELINE_STATE_LABELS[state]} />
          {pipeline.purpose === 'move' && <Tag className="ml-2">Move</Tag>}
        </>
      }
      description={
        <div className="flex items-center gap-x-4 max-sm:flex-wrap">
          <span className="flex max-w-full min-w-0 items-center gap-1.5">
            <Link
              href={sourceReplicationPath(pipeline.sourceId)}
              title={sourceName}
              className="hover:text-foreground truncate rounded-xs"
            >
              {sourceName}
            </Link>
            <ArrowRight role="img" aria-label="to" className="size-3 shrink-0" />
            <span className="truncate font-mono text-xs" title={formatDestination(destination)}>
              {formatDestination(destination)}
            </span>
          </span>
          <PipelineId id={id} />
        </div>
      }
      actions={
        <>
          {pipeline.isSample && (
            <div className="flex max-sm:order-last">
              <SampleControls />
            </div>
          )}
          <ButtonLink
            href={logsPath(id, undefined, followedRange(range))}
            icon={<ScrollText className="max-sm:hidden" />}
          >
            View logs
          </ButtonLink>
          <Button icon={<Share2 className="max-sm:hidden" />} onClick={() => setSharing(true)}>
            Share
          </Button>
          {sharing && <ShareDialog pipeline={pipeline} onClose={() => setSharing(false)} />}
          <PipelineControls pipeline={pipeline} place="page" />
        </>
      }
    />
  );
}
