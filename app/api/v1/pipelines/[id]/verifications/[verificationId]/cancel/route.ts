import { route } from '@/app/api/handler';
import { cancelVerification } from '@/lib/control/cancel-verification';

export const POST = route(
  { role: 'operator', summary: 'Cancel a verification', params: ['id', 'verificationId'] },
  ({ store, actor, params }) => cancelVerification(store, actor, params.id, params.verificationId),
);
