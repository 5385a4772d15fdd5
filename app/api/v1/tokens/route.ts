import { readRoute, route } from '@/app/api/handler';
import { createToken, listTokens } from '@/lib/control/access/manage-tokens';
import { createdTokenSchema, createTokenSchema, tokenSchema } from '@/lib/model/access/api';

export const GET = readRoute(
  { role: 'admin', summary: 'List tokens', answer: tokenSchema.array() },
  ({ store, caller }) => listTokens(store, caller.id),
);

export const POST = route(
  {
    role: 'admin',
    summary: 'Create a token',
    audit: 'token.create',
    body: createTokenSchema,
    status: 201,
    answer: createdTokenSchema,
  },
  ({ store, body }) => createToken(store, body),
);
