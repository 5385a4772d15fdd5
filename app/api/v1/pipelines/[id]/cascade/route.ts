import { accepted, route } from '@/app/api/handler';
import { cascadeNow } from '@/lib/control/cascade-now';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';

export const POST = route<{ id: string }>('operator', async ({ store, actor, params }) => {
  await cascadeNow(store, actor, params.id);
  return accepted(await readPipelineSummary(store, params.id));
});
