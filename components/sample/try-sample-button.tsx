'use client';

import { useQuery } from '@tanstack/react-query';
import { FlaskConical } from 'lucide-react';
import type { ReactNode } from 'react';
import { toastFailure } from '@/components/actions/toast-failure';
import { Button } from '@/components/ui/button';
import { useRoleReason } from '@/lib/client/actor';
import { createSample, sampleQuery } from '@/lib/client/sample';
import { useAction } from '@/lib/client/use-action';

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
