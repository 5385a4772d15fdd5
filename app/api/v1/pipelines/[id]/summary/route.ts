import { readRoute } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/pipelines/read-pipelines';
import { pipelineSummarySchema } from '@/lib/model/pipelines/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'Read a pipeline without its tables', params: ['id'], answer: pipelineSummarySchema },
  ({ store, params }) => readPipelineSummary(store, params.id),
);
