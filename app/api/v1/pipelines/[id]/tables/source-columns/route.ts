import { readRoute } from '@/app/api/handler';
import { readSourceColumns } from '@/lib/control/tables/read-columns';
import { sourceColumnsSchema } from '@/lib/model/tables/api';
import { tableNameSchema } from '@/lib/model/tables/table-name';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "Read a table's columns on the source",
    params: ['id'],
    query: tableNameSchema,
    answer: sourceColumnsSchema,
  },
  ({ store, params, query }) => readSourceColumns(store, params.id, query),
);
