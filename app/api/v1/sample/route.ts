import { readRoute, route } from '@/app/api/handler';
import { readSample, setSampleWanted } from '@/lib/control/sample/manage-sample';
import { sampleSchema } from '@/lib/model/sample/api';

export const GET = readRoute({ role: 'viewer', summary: 'Read the sample', answer: sampleSchema }, ({ store }) =>
  readSample(store),
);

export const POST = route(
  { role: 'admin', summary: 'Create the sample', audit: 'sample.create', status: 202, answer: sampleSchema },
  ({ store }) => setSampleWanted(store, true),
);

export const DELETE = route(
  { role: 'admin', summary: 'Remove the sample', audit: 'sample.delete', status: 202, answer: sampleSchema },
  ({ store }) => setSampleWanted(store, false),
);
