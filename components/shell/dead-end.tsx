import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { ButtonLink } from '@/components/ui/button';
import { IconTile } from '@/components/ui/icon-tile';
import { PIPELINES_PATH } from './paths';

interface DeadEndProps {
  icon: ReactNode;
  title: string;
  /** The way out. */
  action?: ReactNode;
  children: ReactNode;
}

/** A whole page that has nothing to show, and says why. */
export function DeadEnd({ icon, title, action, children }: DeadEndProps): ReactNode {
  return (
    <div className="mx-auto flex min-h-[75dvh] max-w-md flex-col items-center justify-center px-6 text-center">
      <IconTile size="lg">{icon}</IconTile>
      <h1 className="mt-4 text-xl font-medium tracking-tight">{title}</h1>
      <div className="text-muted mt-1.5 space-y-2 text-balance">{children}</div>
      {action && <div className="mt-5 flex flex-wrap justify-center gap-2">{action}</div>}
    </div>
  );
}

export const GO_TO_REPLICATION = (
  <ButtonLink variant="primary" href={PIPELINES_PATH}>
    Go to Replication
  </ButtonLink>
);

const FATES = { Pipeline: 'deleted', Slot: 'dropped', Replica: 'dismissed', Source: 'deleted' };

export function NotFound({ what }: { what: keyof typeof FATES }): ReactNode {
  return (
    <DeadEnd icon={<SearchX />} title={`${what} not found`} action={GO_TO_REPLICATION}>
      It has been {FATES[what]}, or the link is incomplete.
    </DeadEnd>
  );
}
