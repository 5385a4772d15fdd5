import { route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';
import { recreateSlot } from '@/lib/control/recreate-slot';
import { pipelineSummarySchema } from '@/lib/model/api/pipeline';

export const POST = route(
  { role: 'operator', summary: 'Recreate a lost slot', params: ['id'], status: 202, answer: pipelineSummarySchema },
  async ({ store, actor, params }) => {
    await recreateSlot(store, actor, params.id);
    return readPipelineSummary(store, params.id);
  },
);
