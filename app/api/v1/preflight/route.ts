import { route } from '@/app/api/handler';
import { runPreflight } from '@/lib/control/pipelines/preflight/run-preflight';
import { MAX_PIPELINE_MB, preflightSchema } from '@/lib/model/api/requests';
import { preflightResultSchema } from '@/lib/model/sources/api';

export const POST = route(
  {
    role: 'admin',
    summary: 'Check a pipeline before creating or editing it',
    audit: 'changes nothing',
    body: preflightSchema,
    maxBodyMb: MAX_PIPELINE_MB,
    answer: preflightResultSchema,
  },
  ({ store, body }) => runPreflight(store, body),
);
