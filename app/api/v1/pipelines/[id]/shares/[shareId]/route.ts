import { route } from '@/app/api/handler';
import { revokeShare } from '@/lib/control/support/manage-shares';

export const DELETE = route(
  { role: 'operator', summary: 'Revoke a support link', params: ['id', 'shareId'], status: 204 },
  ({ store, actor, params }) => revokeShare(store, actor, params.id, params.shareId),
);
