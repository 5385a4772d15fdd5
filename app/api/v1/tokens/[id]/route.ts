import { route } from '@/app/api/handler';
import { revokeToken } from '@/lib/control/access/manage-tokens';

export const DELETE = route(
  { role: 'admin', summary: 'Revoke a token', audit: 'token.revoke', params: ['id'], status: 204 },
  ({ store, caller, params }) => revokeToken(store, caller.id, params.id),
);
