import { readRoute } from '@/app/api/handler';
import { listSourceColumns } from '@/lib/control/sources/read-sources';
import { columnsQuerySchema, sourceColumnSchema } from '@/lib/model/publications/api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "List a table's columns",
    params: ['id'],
    query: columnsQuerySchema,
    answer: sourceColumnSchema.array(),
  },
  ({ store, params, query }) => listSourceColumns(store, params.id, { schema: query.schema, name: query.table }),
);
