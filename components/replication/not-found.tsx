import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { PIPELINES_PATH } from '@/components/pipeline/paths';
import { DeadEnd } from '@/components/shell/dead-end';
import { ButtonLink } from '@/components/ui/button';

const FATES = { Slot: 'dropped', Replica: 'dismissed', Source: 'deleted' };

export function NotFound({ what }: { what: keyof typeof FATES }): ReactNode {
  return (
    <DeadEnd
      icon={<SearchX />}
      title={`${what} not found`}
      action={
        <ButtonLink variant="primary" href={PIPELINES_PATH}>
          View replication
        </ButtonLink>
      }
    >
      It has been {FATES[what]}, or the link is incomplete.
    </DeadEnd>
  );
}
