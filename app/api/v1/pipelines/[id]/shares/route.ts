import { readRoute, route } from '@/app/api/handler';
import { createShare, listShares } from '@/lib/control/support/manage-shares';
import { createShareSchema } from '@/lib/model/api/requests';
import { createdShareSchema, sharesSchema } from '@/lib/model/support/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'List support links', params: ['id'], answer: sharesSchema },
  ({ store, params }) => listShares(store, params.id),
);

export const POST = route(
  {
    role: 'operator',
    summary: 'Create a support link',
    audit: 'pipeline.create_share',
    params: ['id'],
    body: createShareSchema,
    status: 201,
    answer: createdShareSchema,
  },
  ({ store, params, body }) => createShare(store, params.id, body),
);
