import { readRoute } from '@/app/api/handler';
import { readCutoverChecklist } from '@/lib/control/moves/manage-cutover';
import { cutoverChecklistSchema } from '@/lib/model/moves/api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: 'Read how ready a move is for its cutover',
    params: ['id'],
    answer: cutoverChecklistSchema,
  },
  ({ store, params }) => readCutoverChecklist(store, params.id),
);
