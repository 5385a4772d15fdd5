import type { Metadata } from 'next';
import { createLoader } from 'nuqs/server';
import { cache, type ReactNode } from 'react';
import { alertingSeeds } from '@/app/alerting-seeds';
import { incidentSeeds } from '@/app/incident-seeds';
import { orNotFound, requireAccess, type RouteProps } from '@/app/page-access';
import { Prefetched, seed, seedFirstPage, type Seed } from '@/app/prefetched';
import { PipelineScreen } from '@/components/pipelines/detail/pipeline-screen';
import { PIPELINE_VIEW, tableFilter } from '@/components/pipelines/detail/pipeline-view';
import { shownRun, verdictFilter, VERIFICATION_VIEW } from '@/components/verification/verification-view';
import { cutoverChecklistQuery } from '@/lib/client/cutover';
import { failoverReadinessQuery } from '@/lib/client/failover';
import { historyQuery } from '@/lib/client/monitoring';
import { activityQuery, pipelineSummaryQuery } from '@/lib/client/pipelines';
import { pipelineRulesQuery } from '@/lib/client/rules';
import { sampleQuery } from '@/lib/client/sample';
import { pipelineTablesQuery } from '@/lib/client/tables';
import { verificationQuery, verificationScheduleQuery, verificationsQuery } from '@/lib/client/verification';
import { workloadQuery } from '@/lib/client/workload';
import type { Store } from '@/lib/control/app-store';
import { readFailoverReadiness } from '@/lib/control/failover/read-readiness';
import { readHistory } from '@/lib/control/monitoring/read-history';
import { readWorkload } from '@/lib/control/monitoring/read-workload';
import { readCutoverChecklist } from '@/lib/control/moves/manage-cutover';
import { listActivity, readPipelineSummary } from '@/lib/control/pipelines/read-pipelines';
import { readRules } from '@/lib/control/rules/table-rules';
import { readSample } from '@/lib/control/sample/manage-sample';
import { listPipelineTables } from '@/lib/control/tables/list-tables';
import { listVerifications, readVerification } from '@/lib/control/verification/manage-verifications';
import { readVerificationSchedule } from '@/lib/control/verification/schedule-verification';
import { followedRange, rangeOf, rangeParams } from '@/lib/model/monitoring/time-range';

const loadView = createLoader(PIPELINE_VIEW);
const loadVerificationView = createLoader(VERIFICATION_VIEW);

/** Read once a request, for the title and the page. */
const openPipeline = cache(async (id: string) => {
  const { store } = await requireAccess();
  return { store, summary: await orNotFound(readPipelineSummary(store, id)) };
});

async function verificationSeeds(store: Store, id: string, searchParams: RouteProps['searchParams']): Promise<Seed[]> {
  const view = await loadVerificationView(searchParams);
  const [runs, schedule] = await Promise.all([listVerifications(store, id), readVerificationSchedule(store, id)]);
  const [run, filter] = [shownRun(runs, view), verdictFilter(view)];
  return [
    seed(verificationsQuery(id), runs),
    seed(verificationScheduleQuery(id), schedule),
    ...(run ? [seed(verificationQuery(id, run.id, filter), await readVerification(store, id, run.id, filter))] : []),
  ];
}

export async function generateMetadata({ params }: RouteProps<'id'>): Promise<Metadata> {
  const { summary } = await openPipeline((await params).id);
  return { title: summary.name };
}

export default async function PipelinePage({ params, searchParams }: RouteProps<'id'>): Promise<ReactNode> {
  const { id } = await params;
  const { store, summary } = await openPipeline(id);
  const view = await loadView(searchParams);
  const [filter, range] = [tableFilter(view), rangeOf(view)];
  const during = rangeParams(followedRange(range));
  const [tables, history, workload, activity, readiness, sample, verification, incidents, alerting] = await Promise.all(
    [
      listPipelineTables(store, id, { ...filter, state: filter.state ?? undefined }),
      readHistory(store, id, range),
      readWorkload(store, id, range),
      listActivity(store, id, during),
      readFailoverReadiness(store, id),
      readSample(store),
      verificationSeeds(store, id, searchParams),
      incidentSeeds(store, { pipeline: id, ...during }),
      alertingSeeds(store),
    ],
  );
  const seeds = [
    seed(pipelineSummaryQuery(id), summary),
    seed(pipelineTablesQuery(id, filter), tables),
    seed(historyQuery(id, range), history),
    seed(workloadQuery(id, range), workload),
    seedFirstPage(activityQuery(id, followedRange(range)), activity),
    seed(failoverReadinessQuery(id), readiness),
    seed(sampleQuery(), sample),
    ...(view.tab === 'configuration' ? [seed(pipelineRulesQuery(id), await readRules(store, id))] : []),
    ...(summary.purpose === 'move' ? [seed(cutoverChecklistQuery(id), await readCutoverChecklist(store, id))] : []),
    ...verification,
    ...incidents,
    ...alerting,
  ];
  return (
    <Prefetched seeds={seeds}>
      <PipelineScreen pipelineId={id} />
    </Prefetched>
  );
}
