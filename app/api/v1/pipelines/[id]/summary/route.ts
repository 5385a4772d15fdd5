import { route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';
import { pipelineSummarySchema } from '@/lib/model/api/pipeline';

export const GET = route(
  { role: 'viewer', summary: 'Read a pipeline without its tables', params: ['id'], answer: pipelineSummarySchema },
  ({ store, params }) => readPipelineSummary(store, params.id),
);
