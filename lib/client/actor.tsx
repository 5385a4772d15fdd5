'use client';

import { useQuery } from '@tanstack/react-query';
import { createContext, use, useEffect, type ReactNode } from 'react';
import { hasRole, type RoleHolder, type Role } from '@/lib/model/access/roles';
import { sessionQuery } from './access';

const ActorContext = createContext<RoleHolder | null>(null);

/** A browser's tabs share one session, so signing in as someone else in one of them changes who the others are. */
export function ActorProvider({ actor, children }: { actor: RoleHolder | null; children: ReactNode }): ReactNode {
  const { data: current } = useQuery({ ...sessionQuery(), initialData: actor ?? undefined });
  const isAnother = !!actor && !!current && (current.name !== actor.name || current.role !== actor.role);
  useEffect(() => {
    // A full page load, so that nothing that was read with the earlier role stays on the screen or in memory.
    if (isAnother) window.location.reload();
  }, [isAnother]);
  return <ActorContext value={actor ?? current ?? null}>{children}</ActorContext>;
}

/** Who is signed in, or null outside the dashboard. */
export function useActor(): RoleHolder | null {
  return use(ActorContext);
}

/** A control's `disabledReason` when the signed-in role is too low, else null. The server decides for itself. */
export function useRoleReason(needed: Role): string | null {
  const actor = useActor();
  return actor && !hasRole(actor, needed) ? `Needs the ${needed} role.` : null;
}
