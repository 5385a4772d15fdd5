import { readRoute } from '@/app/api/handler';
import { readRules } from '@/lib/control/rules/table-rules';
import { rulesSchema } from '@/lib/model/rules/rules';

export const GET = readRoute(
  { role: 'viewer', summary: "Read a pipeline's rules", params: ['id'], answer: rulesSchema },
  ({ store, params }) => readRules(store, params.id),
);
