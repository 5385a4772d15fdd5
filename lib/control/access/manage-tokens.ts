import {
  MOST_TOKENS,
  tokenSchema,
  whyIrrevocable,
  type CreatedToken,
  type CreateTokenRequest,
  type Token,
} from '@/lib/model/access/api';
import { deleteToken, insertToken, markTokenConfirmed, selectTokens } from '@/lib/store/access/tokens';
import type { Store } from '@/lib/store/store';
import { currentActor, nothingChanged, recordChange } from '../audit/record-change';
import { conflict, found, notFound } from '../control-error';
import { toAnswer } from '../to-answer';

export async function listTokens(store: Store, currentId: string): Promise<Token[]> {
  return (await selectTokens(store)).map((row) => toAnswer(tokenSchema, { ...row, isCurrent: row.id === currentId }));
}

/** A name may be used twice, so that a token can be rotated with no gap. */
export async function createToken(
  store: Store,
  { name, role, expiresInHours }: CreateTokenRequest,
): Promise<CreatedToken> {
  if ((await selectTokens(store)).length >= MOST_TOKENS)
    throw conflict('too_many', `There can be ${MOST_TOKENS} tokens at most.`, 'Revoke those that are not in use.');
  const expiry = expiresInHours ? new Date(Date.now() + expiresInHours * 3_600_000) : null;
  const expiresAt = expiry?.toISOString() ?? null;
  return store.transaction(async (tx) => {
    const { id, token } = await insertToken(tx, { name, role, expiresAt: expiry }, currentActor());
    await recordChange(tx, { subject: { id, name }, summary: 'Created the token.', after: { name, role, expiresAt } });
    return { id, token, name, role, expiresAt };
  });
}

export async function confirmToken(store: Store, id: string): Promise<void> {
  found(
    (await selectTokens(store)).find((token) => token.id === id),
    'token',
  );
  await store.transaction(async (tx) => {
    const token = await markTokenConfirmed(tx, id);
    if (!token) nothingChanged();
    else
      await recordChange(tx, { subject: token, summary: 'Confirmed the restored token.', after: { role: token.role } });
  });
}

export async function revokeToken(store: Store, currentId: string, id: string): Promise<void> {
  const tokens = await listTokens(store, currentId);
  const token = found(
    tokens.find((known) => known.id === id),
    'token',
  );
  const reason = whyIrrevocable(token);
  if (reason) throw conflict('irrevocable', reason);
  await store.transaction(async (tx) => {
    if (!(await deleteToken(tx, id))) throw notFound('token');
    await recordChange(tx, {
      subject: token,
      summary: 'Revoked the token.',
      before: { name: token.name, role: token.role },
    });
  });
}
