import { route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';

export const GET = route(
  { role: 'viewer', summary: 'Read a pipeline without its tables', params: ['id'] },
  ({ store, params }) => readPipelineSummary(store, params.id),
);
