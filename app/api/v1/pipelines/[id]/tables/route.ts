import { route } from '@/app/api/handler';
import { listPipelineTables } from '@/lib/control/list-pipeline-tables';
import { tableQuerySchema } from '@/lib/model/api/queries';

export const GET = route<{ id: string }>('viewer', ({ store, params, query }) =>
  listPipelineTables(store, params.id, query(tableQuerySchema)),
);
