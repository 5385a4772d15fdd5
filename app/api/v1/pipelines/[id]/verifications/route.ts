import { route } from '@/app/api/handler';
import { listVerifications, startVerification } from '@/lib/control/verification/manage-verifications';
import { verificationSummarySchema } from '@/lib/model/verification/api';

export const GET = route(
  { role: 'viewer', summary: 'List verifications', params: ['id'], answer: verificationSummarySchema.array() },
  ({ store, params }) => listVerifications(store, params.id),
);

export const POST = route(
  { role: 'operator', summary: 'Verify data', params: ['id'], status: 202, answer: verificationSummarySchema },
  ({ store, actor, params }) => startVerification(store, actor, params.id),
);
