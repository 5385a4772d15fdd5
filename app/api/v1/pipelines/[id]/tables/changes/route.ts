import { readRoute } from '@/app/api/handler';
import { readTableChanges } from '@/lib/control/monitoring/read-workload';
import { historyQuerySchema } from '@/lib/model/api/queries';
import { rangeOf } from '@/lib/model/monitoring/time-range';
import { tableChangesSchema } from '@/lib/model/monitoring/workload-api';
import { tableNameSchema } from '@/lib/model/tables/table-name';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "Read one table's changes over time",
    params: ['id'],
    query: historyQuerySchema.safeExtend(tableNameSchema.shape),
    answer: tableChangesSchema,
  },
  ({ store, params, query }) => readTableChanges(store, params.id, query, rangeOf(query)),
);
