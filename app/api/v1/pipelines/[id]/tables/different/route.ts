import { readRoute } from '@/app/api/handler';
import { listDifferentTables } from '@/lib/control/verification/manage-verifications';
import { tableNameSchema } from '@/lib/model/tables/table-name';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: 'List the tables that were found to differ',
    params: ['id'],
    answer: tableNameSchema.array(),
  },
  ({ store, params }) => listDifferentTables(store, params.id),
);
