import { route } from '@/app/api/handler';
import { testDestination } from '@/lib/control/test-destination';
import { destinationTestResultSchema } from '@/lib/model/api/destinations';
import { destinationTestSchema } from '@/lib/model/api/requests';

export const POST = route(
  { role: 'admin', summary: 'Test a destination', body: destinationTestSchema, answer: destinationTestResultSchema },
  ({ store, body }) => testDestination(store, body),
);
