import type { Actor } from '@/lib/model/access';
import type { Store } from '@/lib/store/store';
import {
  deleteSession,
  findSessionHolder,
  findTokenHolder,
  insertSession,
  SESSION_LIFETIME_S,
} from '@/lib/store/tokens';

export interface Credentials {
  token?: string;
  session?: string;
}

export interface Session {
  actor: Actor;
  secret: string;
  lifetimeS: number;
}

/** A token, where there is one, decides alone. */
export async function authenticate(store: Store, { token, session }: Credentials): Promise<Actor | null> {
  const holder =
    token !== undefined ? await findTokenHolder(store, token) : session && (await findSessionHolder(store, session));
  return holder ? { name: holder.name, role: holder.role } : null;
}

/** The browser gets a secret of its own, so that signing out really ends its access. */
export async function signIn(store: Store, token: string): Promise<Session | null> {
  const holder = await findTokenHolder(store, token.trim());
  if (!holder) return null;
  const { tokenId, ...actor } = holder;
  return { actor, secret: await insertSession(store, tokenId), lifetimeS: SESSION_LIFETIME_S };
}

export async function signOut(store: Store, session: string): Promise<void> {
  await deleteSession(store, session);
}
