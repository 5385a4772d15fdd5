import { route } from '@/app/api/handler';
import { testDestination } from '@/lib/control/test-destination';
import { destinationTestSchema } from '@/lib/model/api/requests';

export const POST = route('admin', async ({ store, body }) =>
  testDestination(store, await body(destinationTestSchema)),
);
