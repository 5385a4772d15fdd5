import { route } from '@/app/api/handler';
import { signPersonOut } from '@/lib/control/access/manage-people';

export const DELETE = route(
  {
    role: 'admin',
    summary: 'Sign a person out of every browser',
    audit: 'person.sign_out',
    params: ['id'],
    status: 204,
  },
  ({ store, params }) => signPersonOut(store, params.id),
);
