import { readRoute } from '@/app/api/handler';
import { readAttention } from '@/lib/control/monitoring/read-attention';
import { attentionSchema } from '@/lib/model/pipelines/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'List what needs attention, worst first', answer: attentionSchema },
  ({ store }) => readAttention(store),
);
