'use client';

import { createContext, use, type ReactNode } from 'react';
import { hasRole, type Actor, type Role } from '@/lib/model/access/roles';

const ActorContext = createContext<Actor | null>(null);

export function ActorProvider({ actor, children }: { actor: Actor | null; children: ReactNode }): ReactNode {
  return <ActorContext value={actor}>{children}</ActorContext>;
}

/** Who is signed in, or null outside the dashboard. */
export function useActor(): Actor | null {
  return use(ActorContext);
}

/** A control's `disabledReason` when the signed-in role is too low, else null. The server decides for itself. */
export function useRoleReason(needed: Role): string | null {
  const actor = useActor();
  return actor && !hasRole(actor, needed) ? `Needs the ${needed} role.` : null;
}
