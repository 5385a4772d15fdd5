import { route } from '@/app/api/handler';
import { setTablesPaused } from '@/lib/control/tables/pause-tables';
import { tableSelectionSchema } from '@/lib/model/api/requests';
import { chosenTablesSchema } from '@/lib/model/pipelines/api';

export const POST = route(
  {
    role: 'operator',
    summary: 'Pause tables',
    audit: 'pipeline.pause_tables',
    params: ['id'],
    body: tableSelectionSchema,
    status: 202,
    answer: chosenTablesSchema,
  },
  ({ store, params, body }) => setTablesPaused(store, params.id, body.tables, true),
);
