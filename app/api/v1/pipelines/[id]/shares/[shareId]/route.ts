import { route } from '@/app/api/handler';
import { revokeShare } from '@/lib/control/revoke-share';

export const DELETE = route<{ id: string; shareId: string }>('operator', ({ store, actor, params }) =>
  revokeShare(store, actor, params.id, params.shareId),
);
