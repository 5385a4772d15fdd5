import { route } from '@/app/api/handler';
import { revokeShare } from '@/lib/control/support/manage-shares';

export const DELETE = route(
  {
    role: 'operator',
    summary: 'Revoke a support link',
    audit: 'pipeline.revoke_share',
    params: ['id', 'shareId'],
    status: 204,
  },
  ({ store, params }) => revokeShare(store, params.id, params.shareId),
);
