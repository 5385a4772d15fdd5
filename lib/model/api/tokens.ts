import { z } from 'zod';
import { ROLES, type Actor } from '../access';
import { nameSchema } from './requests';

export const MOST_TOKENS = 500;

export interface Token extends Actor {
  id: string;
  createdAt: string;
  /** The name of the token that made it. Null for the first one. */
  createdBy: string | null;
  /** To the minute. */
  lastUsedAt: string | null;
  /** The one from TAILRACE_TOKEN or the data folder. */
  isFirst: boolean;
  /** The one that this request was made with. */
  isCurrent: boolean;
}

export interface CreatedToken extends Actor {
  id: string;
  /** Given this once. Only its hash is kept. */
  token: string;
}

export const createTokenSchema = z.strictObject({
  name: nameSchema,
  role: z.string().trim().toLowerCase().pipe(z.enum(ROLES)).meta({ enum: ROLES }),
});

/** Between them, these two reasons always leave an admin a way in. */
export function whyIrrevocable({ isFirst, isCurrent }: Pick<Token, 'isFirst' | 'isCurrent'>): string | null {
  if (isFirst) return 'The first token is replaced, not revoked: start Tailrace with another TAILRACE_TOKEN.';
  return isCurrent ? 'You are using this token. Revoke it with another admin token.' : null;
}
