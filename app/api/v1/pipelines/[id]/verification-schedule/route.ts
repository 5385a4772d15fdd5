import { route } from '@/app/api/handler';
import { readVerificationSchedule, scheduleVerification } from '@/lib/control/verification/schedule-verification';
import { scheduleSchema, verificationScheduleSchema } from '@/lib/model/verification/api';

export const GET = route(
  { role: 'viewer', summary: 'Read the schedule of verification', params: ['id'], answer: scheduleSchema },
  ({ store, params }) => readVerificationSchedule(store, params.id),
);

export const PUT = route(
  {
    role: 'operator',
    summary: 'Schedule verification',
    params: ['id'],
    body: verificationScheduleSchema,
    answer: scheduleSchema,
  },
  ({ store, actor, params, body }) => scheduleVerification(store, actor, params.id, body),
);
