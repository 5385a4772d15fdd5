import { accepted, route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';
import { recreateSlot } from '@/lib/control/recreate-slot';

export const POST = route<{ id: string }>('operator', async ({ store, actor, params }) => {
  await recreateSlot(store, actor, params.id);
  return accepted(await readPipelineSummary(store, params.id));
});
