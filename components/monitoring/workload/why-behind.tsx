import type { ReactNode } from 'react';
import type { WorkloadHistory } from '@/lib/model/monitoring/workload-api';
import { BusiestTables } from './busiest-tables';
import { TimeChart } from './time-chart';

interface WhyBehindProps {
  /** Undefined until first read. */
  workload: WorkloadHistory | undefined;
  /** When the pipeline was created. */
  createdAt?: string;
  /** Left out on a pipeline's own pages, whose URL names it. */
  pipelineId?: string;
}

/** The two cards that go with a pipeline's lag chart, as its `besideLag`. */
export function WhyBehind({ workload, createdAt, pipelineId }: WhyBehindProps): ReactNode {
  return (
    <>
      <BusiestTables workload={workload} pipelineId={pipelineId} />
      <div className="col-span-full">
        <TimeChart workload={workload} createdAt={createdAt} />
      </div>
    </>
  );
}
