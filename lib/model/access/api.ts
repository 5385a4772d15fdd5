import { z } from 'zod';
import { nameSchema } from '../api/requests';
import { actorSchema } from './actor';
import { ROLES, type RoleHolder } from './roles';

export const MOST_TOKENS = 500;

export const roleHolderSchema = z.object({ name: z.string(), role: z.enum(ROLES) }) satisfies z.ZodType<RoleHolder>;

const expiresAtSchema = z.iso.datetime().nullable().describe('Null for a token that never expires.');

export const tokenSchema = z
  .object({
    ...roleHolderSchema.shape,
    id: z.string(),
    createdAt: z.iso.datetime(),
    createdBy: z.string().nullable().describe('The name of the token or person that made it. Null for the first one.'),
    creator: actorSchema.nullable().describe('Who made it, where more than the name is known.'),
    lastUsedAt: z.iso.datetime().nullable().describe('To the minute.'),
    expiresAt: expiresAtSchema,
    isFirst: z.boolean().describe('The one from TAILRACE_TOKEN or the data folder.'),
    isCurrent: z.boolean().describe('The one that this request was made with.'),
    needsConfirmation: z.boolean().describe('It came from a backup, and is disabled until an admin confirms it.'),
  })
  .meta({ id: 'Token' });
export type Token = z.infer<typeof tokenSchema>;

export const createdTokenSchema = z
  .object({
    ...roleHolderSchema.shape,
    id: z.string(),
    expiresAt: expiresAtSchema,
    token: z.string().describe('Given this once. Only its hash is kept.'),
  })
  .meta({ id: 'CreatedToken' });
export type CreatedToken = z.infer<typeof createdTokenSchema>;

export const createTokenSchema = z.strictObject({
  name: nameSchema,
  role: z.string().trim().toLowerCase().pipe(z.enum(ROLES)).meta({ enum: ROLES }),
  expiresInHours: z
    .number()
    .positive('Give a time in the future, or none for a token that never expires.')
    .max(10 * 366 * 24, 'Give 10 years at most, or no time for a token that never expires.')
    .nullish()
    .describe('Without it, the token never expires.'),
});
export type CreateTokenRequest = z.infer<typeof createTokenSchema>;

export const personSchema = z
  .object({
    id: z.string().describe('Follows from the issuer and the subject, which alone say who a person is.'),
    issuer: z.string(),
    subject: z.string(),
    name: z.string(),
    email: z.string().nullable(),
    role: z.enum(ROLES).nullable().describe('As of their latest sign-in. Null if that was refused.'),
    lastSeenAt: z.iso.datetime().describe('To the minute.'),
    sessionCount: z.number(),
    isCurrent: z.boolean().describe('The one who made this request.'),
  })
  .meta({ id: 'Person' });
export type Person = z.infer<typeof personSchema>;

/** Between them, these two reasons always leave an admin a way in. */
export function whyIrrevocable({ isFirst, isCurrent }: Pick<Token, 'isFirst' | 'isCurrent'>): string | null {
  if (isFirst) return 'The first token is replaced, not revoked: start Tailrace with another TAILRACE_TOKEN.';
  return isCurrent ? 'You are using this token. Revoke it with another admin token.' : null;
}
