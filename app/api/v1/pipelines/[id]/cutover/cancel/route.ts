import { route } from '@/app/api/handler';
import { cancelCutover } from '@/lib/control/moves/manage-cutover';
import { cutoverSchema } from '@/lib/model/moves/api';

export const POST = route(
  {
    role: 'admin',
    summary: 'Cancel a cutover',
    audit: 'pipeline.cancel_cutover',
    params: ['id'],
    answer: cutoverSchema,
  },
  ({ store, params }) => cancelCutover(store, params.id),
);
