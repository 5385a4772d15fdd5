import { route } from '@/app/api/handler';
import { cascadeNow } from '@/lib/control/pipelines/cascade-now';
import { readPipelineSummary } from '@/lib/control/pipelines/read-pipelines';
import { pipelineSummarySchema } from '@/lib/model/pipelines/api';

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
