import { route } from '@/app/api/handler';
import { cancelVerification } from '@/lib/control/verification/manage-verifications';
import { verificationSummarySchema } from '@/lib/model/verification/api';

export const POST = route(
  {
    role: 'operator',
    summary: 'Cancel a verification',
    audit: 'pipeline.cancel_verification',
    params: ['id', 'verificationId'],
    answer: verificationSummarySchema,
  },
  ({ store, params }) => cancelVerification(store, params.id, params.verificationId),
);
