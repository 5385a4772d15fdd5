import { route } from '@/app/api/handler';
import { testDestination } from '@/lib/control/test-destination';
import { destinationTestSchema } from '@/lib/model/api/requests';

export const POST = route(
  { role: 'admin', summary: 'Test a destination', body: destinationTestSchema },
  ({ store, body }) => testDestination(store, body),
);
