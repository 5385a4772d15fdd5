import { route } from '@/app/api/handler';
import { readSample } from '@/lib/control/read-sample';
import { setSampleWanted } from '@/lib/control/steer-sample';

export const GET = route({ role: 'viewer', summary: 'Read the sample' }, ({ store }) => readSample(store));

export const POST = route({ role: 'admin', summary: 'Create the sample', status: 202 }, ({ store }) =>
  setSampleWanted(store, true),
);

export const DELETE = route({ role: 'admin', summary: 'Remove the sample', status: 202 }, ({ store }) =>
  setSampleWanted(store, false),
);
