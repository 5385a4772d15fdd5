import { Compass } from 'lucide-react';
import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { BareFrame } from '@/components/shell/bare-frame';
import { DeadEnd } from '@/components/shell/dead-end';
import { PIPELINES_PATH } from '@/components/shell/paths';
import { ButtonLink } from '@/components/ui/button';

export const metadata: Metadata = { title: 'Page not found' };

export default function NotFound(): ReactNode {
  return (
    <BareFrame>
      <DeadEnd
        icon={<Compass />}
        title="Page not found"
        action={
          <ButtonLink variant="primary" href={PIPELINES_PATH}>
            Go to Replication
          </ButtonLink>
        }
      >
        Tailrace has nothing at this address. Check the link for a typing mistake or a missing end.
      </DeadEnd>
    </BareFrame>
  );
}
