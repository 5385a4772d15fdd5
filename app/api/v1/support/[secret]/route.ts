import { openRoute } from '@/app/api/handler';
import { readSupportView } from '@/lib/control/support/manage-shares';
import { supportQuerySchema } from '@/lib/model/api/queries';
import { supportViewSchema } from '@/lib/model/support/api';

export const GET = openRoute(
  {
    summary: 'Read a pipeline through a support link',
    audit: 'changes nothing',
    params: ['secret'],
    query: supportQuerySchema,
    answer: supportViewSchema,
  },
  ({ store, params, query }) => readSupportView(store, params.secret, query),
);
