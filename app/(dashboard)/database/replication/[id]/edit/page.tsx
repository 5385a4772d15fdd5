import type { Metadata } from 'next';
import { redirect } from 'next/navigation';
import type { ReactNode } from 'react';
import { orNotFound, requireAccess, type RouteProps } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { AdminsOnly } from '@/components/access/admins-only';
import { EditPipelineScreen } from '@/components/pipelines/form/edit-pipeline-screen';
import { cutoverPath } from '@/components/shell/paths';
import { pipelineSummaryQuery } from '@/lib/client/pipelines';
import { readPipelineSummary } from '@/lib/control/pipelines/read-pipelines';
import { readRules } from '@/lib/control/rules/table-rules';
import { hasRole } from '@/lib/model/access/roles';

export const metadata: Metadata = { title: 'Edit pipeline' };

// The publications are left to the browser to read, so that a dead source cannot hold up the page.
export default async function EditPipelinePage({ params, searchParams }: RouteProps<'id'>): Promise<ReactNode> {
  const { store, actor } = await requireAccess();
  if (!hasRole(actor, 'admin')) return <AdminsOnly actor={actor} deed="edit a pipeline" />;
  const { id } = await params;
  const { advanced, rules } = await searchParams;
  const pipeline = await orNotFound(readPipelineSummary(store, id));
  if (pipeline.state === 'finished') redirect(cutoverPath(id));
  return (
    <Prefetched seeds={[seed(pipelineSummaryQuery(id), pipeline)]}>
      <EditPipelineScreen
        pipeline={{ ...pipeline, rules: await readRules(store, id) }}
        opensAdvanced={advanced !== undefined}
        opensRules={rules !== undefined}
      />
    </Prefetched>
  );
}
