import { route } from '@/app/api/handler';
import { readAttention } from '@/lib/control/read-attention';
import { attentionSchema } from '@/lib/model/api/pipeline';

export const GET = route(
  { role: 'viewer', summary: 'List what needs attention, worst first', answer: attentionSchema },
  ({ store }) => readAttention(store),
);
