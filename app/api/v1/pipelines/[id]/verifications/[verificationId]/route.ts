import { readRoute } from '@/app/api/handler';
import { readVerification } from '@/lib/control/verification/manage-verifications';
import { verificationQuerySchema, verificationSchema } from '@/lib/model/verification/api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: 'Read a verification',
    params: ['id', 'verificationId'],
    query: verificationQuerySchema,
    answer: verificationSchema,
  },
  ({ store, params, query }) => readVerification(store, params.id, params.verificationId, query),
);
