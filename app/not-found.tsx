import { Compass } from 'lucide-react';
import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { DeadEnd } from '@/components/shell/dead-end';
import { ButtonLink } from '@/components/ui/button';

export const metadata: Metadata = { title: 'Page not found' };

export default function NotFound(): ReactNode {
  return (
    <main>
      <DeadEnd
        icon={<Compass />}
        title="Page not found"
        action={
          <ButtonLink variant="primary" href="/database/replication">
            Go to Replication
          </ButtonLink>
        }
      >
        Tailrace has nothing at this address. Check the link for a typing mistake or a missing end.
      </DeadEnd>
    </main>
  );
}
