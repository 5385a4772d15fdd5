import { route } from '@/app/api/handler';
import { readAttention } from '@/lib/control/read-attention';

export const GET = route({ role: 'viewer', summary: 'List what needs attention, worst first' }, ({ store }) =>
  readAttention(store),
);
