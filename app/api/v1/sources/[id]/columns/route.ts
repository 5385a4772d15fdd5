import { route } from '@/app/api/handler';
import { listSourceColumns } from '@/lib/control/list-source-columns';
import { columnsQuerySchema } from '@/lib/model/api/publications';

export const GET = route(
  { role: 'viewer', summary: "List a table's columns", params: ['id'], query: columnsQuerySchema },
  ({ store, params, query }) => listSourceColumns(store, params.id, { schema: query.schema, name: query.table }),
);
