import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { ButtonLink } from '@/components/ui/button';
import { DeadEnd } from './dead-end';
import { PIPELINES_PATH } from './paths';

const FATES = { Pipeline: 'deleted', Slot: 'dropped', Replica: 'dismissed', Source: 'deleted' };

export function NotFound({ what }: { what: keyof typeof FATES }): ReactNode {
  return (
    <DeadEnd
      icon={<SearchX />}
      title={`${what} not found`}
      action={
        <ButtonLink variant="primary" href={PIPELINES_PATH}>
          Go to Replication
        </ButtonLink>
      }
    >
      It has been {FATES[what]}, or the link is incomplete.
    </DeadEnd>
  );
}
