import { route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';
import { stopPipeline } from '@/lib/control/stop-pipeline';
import { pipelineSummarySchema } from '@/lib/model/api/pipeline';

export const POST = route(
  { role: 'operator', summary: 'Stop a pipeline', params: ['id'], status: 202, answer: pipelineSummarySchema },
  async ({ store, actor, params }) => {
    await stopPipeline(store, actor, params.id);
    return readPipelineSummary(store, params.id);
  },
);
