import { accepted, route } from '@/app/api/handler';
import { setSampleTrouble } from '@/lib/control/steer-sample';
import { sampleTroubleSchema } from '@/lib/model/api/requests';

export const PUT = route<{ trouble: string }>('operator', async ({ store, params, body }) => {
  const { wanted } = await body(sampleTroubleSchema);
  return accepted(await setSampleTrouble(store, params.trouble, wanted));
});
