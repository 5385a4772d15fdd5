import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { DeadEnd } from '@/components/shell/dead-end';
import { ButtonLink } from '@/components/ui/button';
import { PIPELINES_PATH } from './paths';

export function PipelineNotFound(): ReactNode {
  return (
    <DeadEnd
      icon={<SearchX />}
      title="Pipeline not found"
      action={
        <ButtonLink variant="primary" href={PIPELINES_PATH}>
          View all pipelines
        </ButtonLink>
      }
    >
      It has been deleted, or the link is incomplete.
    </DeadEnd>
  );
}
