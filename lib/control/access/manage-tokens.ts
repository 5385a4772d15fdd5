import { MOST_TOKENS, tokenSchema, whyIrrevocable, type CreatedToken, type Token } from '@/lib/model/access/api';
import type { Actor } from '@/lib/model/access/roles';
import { deleteToken, insertToken, markTokenConfirmed, selectTokens } from '@/lib/store/access/tokens';
import type { Store } from '@/lib/store/store';
import { conflict, found, notFound } from '../control-error';
import { toAnswer } from '../to-answer';

export async function listTokens(store: Store, currentId: string): Promise<Token[]> {
  return (await selectTokens(store)).map((row) => toAnswer(tokenSchema, { ...row, isCurrent: row.id === currentId }));
}

/** A name may be used twice, so that a token can be rotated with no gap. */
export async function createToken(store: Store, actor: string, { name, role }: Actor): Promise<CreatedToken> {
  if ((await selectTokens(store)).length >= MOST_TOKENS)
    throw conflict('too_many', `There can be ${MOST_TOKENS} tokens at most.`, 'Revoke those that are not in use.');
  return { ...(await insertToken(store, { name, role }, actor)), name, role };
}

export async function confirmToken(store: Store, id: string): Promise<void> {
  if (!(await markTokenConfirmed(store, id))) throw notFound('token');
}

export async function revokeToken(store: Store, currentId: string, id: string): Promise<void> {
  const tokens = await listTokens(store, currentId);
  const reason = whyIrrevocable(
    found(
      tokens.find((token) => token.id === id),
      'token',
    ),
  );
  if (reason) throw conflict('irrevocable', reason);
  await deleteToken(store, id);
}
