import { route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';

export const GET = route<{ id: string }>('viewer', ({ store, params }) => readPipelineSummary(store, params.id));
