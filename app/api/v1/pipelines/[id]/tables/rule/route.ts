import { route } from '@/app/api/handler';
import { changeTableRule } from '@/lib/control/rules/table-rules';
import { changeTableRuleSchema, savedTableRuleSchema } from '@/lib/model/rules/api';

export const PATCH = route(
  {
    role: 'admin',
    summary: "Change one table's rule",
    audit: 'pipeline.change_rule',
    params: ['id'],
    body: changeTableRuleSchema,
    answer: savedTableRuleSchema,
  },
  ({ store, params, body }) => changeTableRule(store, params.id, body),
);
