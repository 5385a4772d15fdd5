import { readRoute } from '@/app/api/handler';
import { findTables } from '@/lib/control/tables/find-tables';
import { findTablesQuerySchema, foundTablesSchema } from '@/lib/model/tables/found-tables';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: 'Search the tables of all pipelines',
    query: findTablesQuerySchema,
    answer: foundTablesSchema,
  },
  ({ store, query }) => findTables(store, query),
);
