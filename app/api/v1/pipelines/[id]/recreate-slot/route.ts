import { route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/pipelines/read-pipelines';
import { recreateSlot } from '@/lib/control/pipelines/recreate-slot';
import { pipelineSummarySchema } from '@/lib/model/pipelines/api';

export const POST = route(
  { role: 'operator', summary: 'Recreate a lost slot', params: ['id'], status: 202, answer: pipelineSummarySchema },
  async ({ store, actor, params }) => {
    await recreateSlot(store, actor, params.id);
    return readPipelineSummary(store, params.id);
  },
);
