import { readRoute } from '@/app/api/handler';
import { listPeople } from '@/lib/control/access/manage-people';
import { personSchema } from '@/lib/model/access/api';

export const GET = readRoute(
  { role: 'admin', summary: 'List the people who have used single sign-on', answer: personSchema.array() },
  ({ store, caller }) => listPeople(store, caller.id),
);
