import { openRoute } from '@/app/api/handler';
import { readSupportTable } from '@/lib/control/support/read-support-table';
import { supportTableSchema, tableDetailQuerySchema } from '@/lib/model/tables/api';

export const GET = openRoute(
  {
    summary: 'Read one table through a support link',
    audit: 'changes nothing',
    params: ['secret'],
    query: tableDetailQuerySchema,
    answer: supportTableSchema,
  },
  ({ store, params, query }) => readSupportTable(store, params.secret, query),
);
