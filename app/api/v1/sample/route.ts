import { route } from '@/app/api/handler';
import { readSample, setSampleWanted } from '@/lib/control/sample/manage-sample';
import { sampleSchema } from '@/lib/model/sample/api';

export const GET = route({ role: 'viewer', summary: 'Read the sample', answer: sampleSchema }, ({ store }) =>
  readSample(store),
);

export const POST = route(
  { role: 'admin', summary: 'Create the sample', status: 202, answer: sampleSchema },
  ({ store }) => setSampleWanted(store, true),
);

export const DELETE = route(
  { role: 'admin', summary: 'Remove the sample', status: 202, answer: sampleSchema },
  ({ store }) => setSampleWanted(store, false),
);
