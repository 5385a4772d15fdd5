import { route } from '@/app/api/handler';
import { planConfig } from '@/lib/control/config/plan-config';
import { MAX_CONFIG_MB, planRequestSchema } from '@/lib/model/config/document';
import { configPlanSchema } from '@/lib/model/config/plan';

/** For admins alone, since it tells whether a password is the stored one. */
export const POST = route(
  {
    role: 'admin',
    summary: 'Plan a configuration',
    audit: 'changes nothing',
    body: planRequestSchema,
    maxBodyMb: MAX_CONFIG_MB,
    answer: configPlanSchema,
  },
  ({ store, body }) => planConfig(store, body),
);
