import { route } from '@/app/api/handler';
import { readVerificationSchedule, scheduleVerification } from '@/lib/control/schedule-verification';
import { verificationScheduleSchema } from '@/lib/model/api/verification';

export const GET = route(
  { role: 'viewer', summary: 'Read the schedule of verification', params: ['id'] },
  ({ store, params }) => readVerificationSchedule(store, params.id),
);

export const PUT = route(
  { role: 'operator', summary: 'Schedule verification', params: ['id'], body: verificationScheduleSchema },
  ({ store, actor, params, body }) => scheduleVerification(store, actor, params.id, body),
);
