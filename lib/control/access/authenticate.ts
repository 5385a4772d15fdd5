import type { Actor } from '@/lib/model/access/actor';
import type { RoleHolder } from '@/lib/model/access/roles';
import { recordPersonSeen } from '@/lib/store/access/people';
import { deleteSession, findSessionHolder, insertSession } from '@/lib/store/access/sessions';
import { findTokenHolder, recordTokenUse, type Holder } from '@/lib/store/access/tokens';
import type { Store } from '@/lib/store/store';
import { recordChange } from '../audit/record-change';
import { ControlError } from '../control-error';
import { WrongTokens } from './wrong-tokens';

export interface Credentials {
  token?: string;
  session?: string;
}

export interface BrowserSession {
  actor: RoleHolder;
  secret: string;
  lifetimeS: number;
}

export type Caller = Pick<Holder, 'kind' | 'id' | 'name' | 'role'>;

export function actorOf({ kind, id, name }: Caller): Actor {
  return { kind, id, name };
}

const TOKEN_SESSION_S = 30 * 86_400;

const wrongTokens = new WrongTokens();

export const UNCONFIRMED_TOKEN = new ControlError(401, {
  code: 'token_unconfirmed',
  message: 'This token is disabled, as it was restored from a backup.',
  hint: 'Ask an admin to confirm it under Settings > Access.',
});

export const EXPIRED_TOKEN = new ControlError(401, {
  code: 'token_expired',
  message: 'This token has expired.',
  hint: 'Ask an admin to create another under Settings > Access.',
});

async function admit(
  store: Store,
  { isUseRecorded, needsConfirmation, isExpired, ...caller }: Holder,
): Promise<Caller> {
  if (isExpired) throw EXPIRED_TOKEN;
  if (needsConfirmation) throw UNCONFIRMED_TOKEN;
  const recordUse = caller.kind === 'token' ? recordTokenUse : recordPersonSeen;
  // A store that cannot be written, as when its disk is full, must still let people in to look.
  if (!isUseRecorded) await recordUse(store.db, caller.id).catch(() => undefined);
  return caller;
}

/** A token, where there is one, decides alone. Throws 401 if it is expired or restored, and 429 for a wrong one too many. */
export async function authenticate(store: Store, { token, session }: Credentials): Promise<Caller | null> {
  const holder =
    token !== undefined ? await findTokenHolder(store, token) : session && (await findSessionHolder(store, session));
  if (holder) return admit(store, holder);
  if (token) wrongTokens.note(token);
  return null;
}

/** The browser gets a secret of its own, so that signing out really ends its access. */
export async function signIn(store: Store, token: string): Promise<BrowserSession | null> {
  const caller = await authenticate(store, { token: token.trim() });
  if (!caller) return null;
  const actor = { name: caller.name, role: caller.role };
  return store.transaction(async (tx) => {
    await recordChange(tx, {
      actor: actorOf(caller),
      summary: 'Signed in with a token.',
      after: { role: caller.role },
    });
    return { actor, secret: await insertSession(tx, caller, TOKEN_SESSION_S), lifetimeS: TOKEN_SESSION_S };
  });
}

export async function signOut(store: Store, session: string): Promise<void> {
  const holder = await findSessionHolder(store, session);
  await store.transaction(async (tx) => {
    if ((await deleteSession(tx, session)) && holder)
      await recordChange(tx, { actor: actorOf(holder), summary: 'Signed out.' });
  });
}
