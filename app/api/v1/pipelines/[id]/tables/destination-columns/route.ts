import { readRoute } from '@/app/api/handler';
import { readDestinationColumns } from '@/lib/control/tables/read-columns';
import { destinationColumnsSchema } from '@/lib/model/tables/api';
import { tableNameSchema } from '@/lib/model/tables/table-name';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "Read a table's columns at the destination",
    params: ['id'],
    query: tableNameSchema,
    answer: destinationColumnsSchema,
  },
  ({ store, params, query }) => readDestinationColumns(store, params.id, query),
);
