import { route } from '@/app/api/handler';
import { confirmShare } from '@/lib/control/support/manage-shares';

export const POST = route(
  { role: 'admin', summary: 'Confirm a restored support link', params: ['id', 'shareId'], status: 204 },
  ({ store, actor, params }) => confirmShare(store, actor, params.id, params.shareId),
);
