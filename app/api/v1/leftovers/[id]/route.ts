import { route } from '@/app/api/handler';
import { dismissLeftover } from '@/lib/control/pipelines/delete-pipeline';

export const DELETE = route(
  {
    role: 'admin',
    summary: "Stop trying to drop a deleted pipeline's slots",
    audit: 'pipeline.dismiss_leftover',
    params: ['id'],
    status: 204,
  },
  ({ store, params }) => dismissLeftover(store, params.id),
);
