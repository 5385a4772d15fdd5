import { route } from '@/app/api/handler';
import { confirmToken } from '@/lib/control/access/manage-tokens';

export const POST = route(
  { role: 'admin', summary: 'Confirm a restored token', audit: 'token.confirm', params: ['id'], status: 204 },
  ({ store, params }) => confirmToken(store, params.id),
);
