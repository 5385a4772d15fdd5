import { route } from '@/app/api/handler';
import { setTablesPaused } from '@/lib/control/pause-tables';
import { tableSelectionSchema } from '@/lib/model/api/requests';

export const POST = route(
  { role: 'operator', summary: 'Resume tables', params: ['id'], body: tableSelectionSchema, status: 202 },
  ({ store, actor, params, body }) => setTablesPaused(store, actor, params.id, body.tables, false),
);
