import { route } from '@/app/api/handler';
import { createShare, listShares } from '@/lib/control/support/manage-shares';
import { createShareSchema } from '@/lib/model/api/requests';
import { createdShareSchema, sharesSchema } from '@/lib/model/support/api';

export const GET = route(
  { role: 'viewer', summary: 'List support links', params: ['id'], answer: sharesSchema },
  ({ store, params }) => listShares(store, params.id),
);

export const POST = route(
  {
    role: 'operator',
    summary: 'Create a support link',
    params: ['id'],
    body: createShareSchema,
    status: 201,
    answer: createdShareSchema,
  },
  ({ store, actor, params, body }) => createShare(store, actor, params.id, body),
);
