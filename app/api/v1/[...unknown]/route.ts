import { openRoute } from '@/app/api/handler';
import { notFound } from '@/lib/control/control-error';

const refuse = openRoute({ summary: 'Refuse an unknown route', audit: 'changes nothing' }, () =>
  Promise.reject(notFound('route')),
);

export { refuse as DELETE, refuse as GET, refuse as PATCH, refuse as POST, refuse as PUT };
