import { Link2Off } from 'lucide-react';
import type { ReactNode } from 'react';
import { DeadEnd } from '@/components/shell/dead-end';

/** The same for a link that expired, was revoked or never existed, so that it tells a stranger nothing. */
export function DeadLink(): ReactNode {
  return (
    <DeadEnd icon={<Link2Off />} title="This link no longer works">
      <p>It has expired, was revoked, or was not copied whole.</p>
      <p>Ask the person who sent it for a new link, or for a support bundle.</p>
    </DeadEnd>
  );
}
