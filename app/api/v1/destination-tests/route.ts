import { route } from '@/app/api/handler';
import { testDestination } from '@/lib/control/pipelines/resolve-destination';
import { destinationTestSchema } from '@/lib/model/api/requests';
import { destinationTestResultSchema } from '@/lib/model/pipelines/destinations-api';

export const POST = route(
  {
    role: 'admin',
    summary: 'Test a destination',
    audit: 'changes nothing',
    body: destinationTestSchema,
    answer: destinationTestResultSchema,
  },
  ({ store, body }) => testDestination(store, body),
);
