import type { Actor } from '@/lib/model/access/actor';
import type { RoleHolder } from '@/lib/model/access/roles';
import {
  deleteSession,
  findSessionHolder,
  findTokenHolder,
  insertSession,
  recordTokenUse,
  SESSION_LIFETIME_S,
  type TokenHolder,
} from '@/lib/store/access/tokens';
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

export interface Caller extends RoleHolder {
  tokenId: string;
}

export function actorOf({ tokenId, name }: Caller): Actor {
  return { kind: 'token', id: tokenId, name };
}

const wrongTokens = new WrongTokens();

export const UNCONFIRMED_TOKEN = new ControlError(401, {
  code: 'token_unconfirmed',
  message: 'This token is disabled, as it was restored from a backup.',
  hint: 'Ask an admin to confirm it under Settings > Access.',
});

async function admit(store: Store, { isUseRecorded, needsConfirmation, ...caller }: TokenHolder): Promise<Caller> {
  if (needsConfirmation) throw UNCONFIRMED_TOKEN;
  // A store that cannot be written, as when its disk is full, must still let people in to look.
  if (!isUseRecorded) await recordTokenUse(store, caller.tokenId).catch(() => undefined);
  return caller;
}

/** A token, where there is one, decides alone. Throws 401 for a restored one, and 429 for one wrong one too many. */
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
  const { tokenId, ...actor } = caller;
  return store.transaction(async (tx) => {
    await recordChange(tx, {
      actor: actorOf(caller),
      summary: 'Signed in with a token.',
      after: { role: caller.role },
    });
    return { actor, secret: await insertSession(tx, tokenId), lifetimeS: SESSION_LIFETIME_S };
  });
}

export async function signOut(store: Store, session: string): Promise<void> {
  const holder = await findSessionHolder(store, session);
  await store.transaction(async (tx) => {
    if ((await deleteSession(tx, session)) && holder)
      await recordChange(tx, { actor: actorOf(holder), summary: 'Signed out.' });
  });
}
