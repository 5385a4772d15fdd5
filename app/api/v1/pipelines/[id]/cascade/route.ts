import { route } from '@/app/api/handler';
import { cascadeNow } from '@/lib/control/cascade-now';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';

export const POST = route(
  { role: 'operator', summary: 'Cascade staged changes now', params: ['id'], status: 202 },
  async ({ store, actor, params }) => {
    await cascadeNow(store, actor, params.id);
    return readPipelineSummary(store, params.id);
  },
);
