import { route } from '@/app/api/handler';
import { acknowledgeCutover } from '@/lib/control/moves/manage-cutover';
import { cutoverSchema } from '@/lib/model/moves/api';

export const POST = route(
  {
    role: 'admin',
    summary: 'Acknowledge late writes, or a source left read-only',
    audit: 'pipeline.acknowledge_cutover',
    params: ['id'],
    answer: cutoverSchema,
  },
  ({ store, params }) => acknowledgeCutover(store, params.id),
);
