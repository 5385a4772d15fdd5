import { route } from '@/app/api/handler';
import { acceptColumns } from '@/lib/control/rules/table-rules';
import { acceptColumnsSchema, savedTableRuleSchema } from '@/lib/model/rules/api';

// It lets data out just as taking a mask away does, and so needs the same role.
export const POST = route(
  {
    role: 'admin',
    summary: 'Accept columns that are held back',
    audit: 'pipeline.accept_columns',
    params: ['id'],
    body: acceptColumnsSchema,
    answer: savedTableRuleSchema,
  },
  ({ store, params, body }) => acceptColumns(store, params.id, body),
);
