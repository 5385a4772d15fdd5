import { route } from '@/app/api/handler';
import { previewRules } from '@/lib/control/rules/preview-rules';
import { rulePreviewRequestSchema, rulePreviewSchema } from '@/lib/model/rules/api';

export const POST = route(
  {
    role: 'admin',
    summary: "Preview the destination's tables and columns under some rules",
    audit: 'changes nothing',
    body: rulePreviewRequestSchema,
    answer: rulePreviewSchema,
  },
  ({ store, body }) => previewRules(store, body),
);
