import { useQuery } from '@tanstack/react-query';
import { FlaskConical } from 'lucide-react';
import { useRouter } from 'next/navigation';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { toastFailure } from '@/components/actions/toast-failure';
import { pipelinePath } from '@/components/shell/paths';
import { Button } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import { Progress } from '@/components/ui/progress';
import { useRoleReason } from '@/lib/client/actor';
import { createSample, sampleQuery } from '@/lib/client/sample';
import { useAction } from '@/lib/client/use-action';
import type { Sample } from '@/lib/model/sample/api';
import { RemoveSampleDialog } from './remove-sample-dialog';

const SETTING_UP_REFRESH_MS = 500;

/** Whoever watches the sample being set up is taken to its pipeline, in time to see the tables being copied. */
function useOpenWhenCreated(sample: Sample | undefined): void {
  const router = useRouter();
  const watched = useRef(false);
  const { state, pipelineId } = sample ?? {};
  useEffect(() => {
    if (state === 'ready' && watched.current && pipelineId) router.push(pipelinePath(pipelineId));
    watched.current = state === 'creating';
  }, [state, pipelineId, router]);
}

function SampleFailure({ cause }: { cause: string | null }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const retry = useAction(createSample, { onError: (error) => toastFailure('set up the sample', error) });
  const [removing, setRemoving] = useState(false);
  return (
    <Notice
      role="alert"
      tone="danger"
      title="The sample is not running"
      action={
        <>
          <Button size="sm" disabledReason={needsAdmin} loading={retry.isPending} onClick={() => retry.mutate()}>
            Try again
          </Button>
          <Button size="sm" disabledReason={needsAdmin} onClick={() => setRemoving(true)}>
            Remove sample
          </Button>
        </>
      }
    >
      {cause}
      {removing && <RemoveSampleDialog onClose={() => setRemoving(false)} />}
    </Notice>
  );
}

export function SampleStatus(): ReactNode {
  const { data: sample } = useQuery({
    ...sampleQuery(),
    // The query is polled anyway; the steps of setting up are shorter than its usual interval.
    refetchInterval: ({ state }) => (state.data?.state === 'creating' ? SETTING_UP_REFRESH_MS : 2000),
  });
  useOpenWhenCreated(sample);
  if (sample?.state === 'failed') return <SampleFailure cause={sample.error} />;
  if (sample?.state !== 'creating' && sample?.state !== 'removing') return null;
  const title = sample.state === 'creating' ? 'Setting up the sample' : 'Removing the sample';
  return (
    <Notice role="status" tone="info" title={title}>
      <p>{sample.progress ?? 'Waiting for the runner to take it up'}</p>
      <Progress label={title} fraction={null} className="mt-2.5 mb-1" />
    </Notice>
  );
}

/** SampleStatus, on the same page, shows what follows. */
export function TrySampleButton(): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const { data: sample } = useQuery(sampleQuery());
  const create = useAction(createSample, {
    onError: (error) => toastFailure('set up the sample', error),
  });
  if (sample?.state === 'ready') return null;
  return (
    <Button
      icon={<FlaskConical />}
      loading={create.isPending || sample?.state === 'creating'}
      disabledReason={
        needsAdmin ?? (sample?.state === 'removing' ? 'The previous sample is still being removed.' : null)
      }
      onClick={() => create.mutate()}
    >
      Try with sample data
    </Button>
  );
}
