import { route } from '@/app/api/handler';
import { stopPipeline } from '@/lib/control/pipelines/lifecycle';
import { readPipelineSummary } from '@/lib/control/pipelines/read-pipelines';
import { pipelineSummarySchema } from '@/lib/model/pipelines/api';

export const POST = route(
  { role: 'operator', summary: 'Stop a pipeline', params: ['id'], status: 202, answer: pipelineSummarySchema },
  async ({ store, actor, params }) => {
    await stopPipeline(store, actor, params.id);
    return readPipelineSummary(store, params.id);
  },
);
