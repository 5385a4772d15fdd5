import { accepted, route } from '@/app/api/handler';
import { setTablesPaused } from '@/lib/control/pause-tables';
import { tableSelectionSchema } from '@/lib/model/api/requests';

export const POST = route<{ id: string }>('operator', async ({ store, actor, params, body }) => {
  const { tables } = await body(tableSelectionSchema);
  return accepted(await setTablesPaused(store, actor, params.id, tables, false));
});
