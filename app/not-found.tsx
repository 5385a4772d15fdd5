import { Compass } from 'lucide-react';
import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { BareFrame } from '@/components/shell/bare-frame';
import { DeadEnd, GO_TO_REPLICATION } from '@/components/shell/dead-end';

export const metadata: Metadata = { title: 'Page not found' };

export default function NotFound(): ReactNode {
  return (
    <BareFrame>
      <DeadEnd icon={<Compass />} title="Page not found" action={GO_TO_REPLICATION}>
        Tailrace has nothing at this address. Check the link for a typing mistake or a missing end.
      </DeadEnd>
    </BareFrame>
  );
}
