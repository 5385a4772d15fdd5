import { route } from '@/app/api/handler';
import { cascadeNow } from '@/lib/control/cascade-now';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';
import { pipelineSummarySchema } from '@/lib/model/api/pipeline';

export const POST = route(
  {
    role: 'operator',
    summary: 'Cascade staged changes now',
    params: ['id'],
    status: 202,
    answer: pipelineSummarySchema,
  },
  async ({ store, actor, params }) => {
    await cascadeNow(store, actor, params.id);
    return readPipelineSummary(store, params.id);
  },
);
