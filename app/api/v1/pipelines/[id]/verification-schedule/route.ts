import { readRoute, route } from '@/app/api/handler';
import { readVerificationSchedule, scheduleVerification } from '@/lib/control/verification/schedule-verification';
import { scheduleSchema, verificationScheduleSchema } from '@/lib/model/verification/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'Read the schedule of verification', params: ['id'], answer: scheduleSchema },
  ({ store, params }) => readVerificationSchedule(store, params.id),
);

export const PUT = route(
  {
    role: 'operator',
    summary: 'Schedule verification',
    audit: 'pipeline.schedule_verification',
    params: ['id'],
    body: verificationScheduleSchema,
    answer: scheduleSchema,
  },
  ({ store, params, body }) => scheduleVerification(store, params.id, body),
);
