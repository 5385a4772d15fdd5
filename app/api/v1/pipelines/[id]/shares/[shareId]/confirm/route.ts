import { route } from '@/app/api/handler';
import { confirmShare } from '@/lib/control/support/manage-shares';

export const POST = route(
  {
    role: 'admin',
    summary: 'Confirm a restored support link',
    audit: 'pipeline.confirm_share',
    params: ['id', 'shareId'],
    status: 204,
  },
  ({ store, params }) => confirmShare(store, params.id, params.shareId),
);
