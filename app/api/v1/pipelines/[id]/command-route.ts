import { route, type Handler } from '@/app/api/handler';
import type { Store } from '@/lib/control/app-store';
import { readPipelineSummary } from '@/lib/control/pipelines/read-pipelines';
import type { AuditAction } from '@/lib/model/audit/api';
import { pipelineSummarySchema, type PipelineSummary } from '@/lib/model/pipelines/api';

/** An operator's command to a pipeline. It is only recorded, so the answer is 202 with the pipeline as it is for now. */
export function commandRoute(
  summary: string,
  audit: AuditAction,
  command: (store: Store, id: string) => Promise<void>,
): Handler<'id', { body: undefined; query: undefined; answer: PipelineSummary }> {
  return route(
    { role: 'operator', summary, audit, params: ['id'], status: 202, answer: pipelineSummarySchema },
    async ({ store, params }) => {
      await command(store, params.id);
      return readPipelineSummary(store, params.id);
    },
  );
}
