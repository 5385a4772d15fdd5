import { route } from '@/app/api/handler';
import { setSampleTrouble } from '@/lib/control/sample/manage-sample';
import { sampleTroubleSchema } from '@/lib/model/api/requests';
import { sampleSchema } from '@/lib/model/sample/api';

export const PUT = route(
  {
    role: 'operator',
    summary: 'Cause or undo trouble in the sample',
    audit: 'sample.set_trouble',
    params: ['trouble'],
    body: sampleTroubleSchema,
    status: 202,
    answer: sampleSchema,
  },
  ({ store, params, body }) => setSampleTrouble(store, params.trouble, body.wanted),
);
