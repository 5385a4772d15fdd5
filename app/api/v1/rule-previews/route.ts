import { route } from '@/app/api/handler';
import { previewRules } from '@/lib/control/rules/preview-rules';
import { MAX_PIPELINE_MB } from '@/lib/model/api/requests';
import { rulePreviewRequestSchema, rulePreviewSchema } from '@/lib/model/rules/api';

export const POST = route(
  {
    role: 'admin',
    summary: "Preview the destination's tables and columns under some rules",
    audit: 'changes nothing',
    body: rulePreviewRequestSchema,
    maxBodyMb: MAX_PIPELINE_MB,
    answer: rulePreviewSchema,
  },
  ({ store, body }) => previewRules(store, body),
);
