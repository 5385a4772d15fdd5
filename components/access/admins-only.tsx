import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { DeadEnd } from '@/components/shell/dead-end';
import { PIPELINES_PATH } from '@/components/shell/paths';
import { ButtonLink } from '@/components/ui/button';
import { roleNeeded, type RoleHolder } from '@/lib/model/access/roles';

/** In place of a page that is all form. */
export function AdminsOnly({ actor, deed }: { actor: RoleHolder; deed: string }): ReactNode {
  return (
    <DeadEnd
      icon={<Lock />}
      title={`Only an admin can ${deed}`}
      action={<ButtonLink href={PIPELINES_PATH}>Go to Replication</ButtonLink>}
    >
      <p>{roleNeeded(actor, 'admin')} Ask an admin, or sign in as someone else.</p>
    </DeadEnd>
  );
}
