import { readRoute, route } from '@/app/api/handler';
import { listVerifications, startVerification } from '@/lib/control/verification/manage-verifications';
import { verificationSummarySchema } from '@/lib/model/verification/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'List verifications', params: ['id'], answer: verificationSummarySchema.array() },
  ({ store, params }) => listVerifications(store, params.id),
);

export const POST = route(
  {
    role: 'operator',
    summary: 'Verify data',
    audit: 'pipeline.verify',
    params: ['id'],
    status: 202,
    answer: verificationSummarySchema,
  },
  ({ store, params }) => startVerification(store, params.id),
);
