import type { VerificationSchedule, VerificationScheduleRequest } from '@/lib/model/verification/api';
import { formatInterval, nextRunMs } from '@/lib/model/verification/schedule';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { deleteSchedule, findSchedule, writeSchedule, type ScheduleRow } from '@/lib/store/verification/schedules';
import { nothingChanged, recordPipelineChange } from '../audit/record-change';
import { found } from '../control-error';
import { withPipeline } from '../pipelines/with-pipeline';
import { refuseUncomparable } from './refuse-uncomparable';

function describe(row: ScheduleRow | undefined): VerificationSchedule {
  return { everyHours: row?.everyHours ?? null, nextAt: row?.nextAt.toISOString() ?? null };
}

export async function readVerificationSchedule(store: Store, pipelineId: string): Promise<VerificationSchedule> {
  found(await findPipeline(store.db, pipelineId), 'pipeline');
  return describe(await findSchedule(store.db, pipelineId));
}

/** The pipeline's process goes on. */
export function scheduleVerification(
  store: Store,
  pipelineId: string,
  { everyHours, alignedTo }: VerificationScheduleRequest,
): Promise<VerificationSchedule> {
  return withPipeline(store, pipelineId, async (tx, pipeline) => {
    const { nowMs } = pipeline;
    if (everyHours !== null) refuseUncomparable(pipeline);
    const before = await findSchedule(tx, pipelineId);
    // A script that sets the same interval again and again must not keep putting the run off.
    if ((before?.everyHours ?? null) === everyHours && (!before || alignedTo === undefined)) {
      nothingChanged();
      return describe(before);
    }
    if (everyHours === null) {
      await deleteSchedule(tx, pipelineId);
      await recordPipelineChange(tx, pipeline, {
        kind: 'change',
        summary: 'Turned off scheduled verification.',
        before: describe(before),
      });
      return describe(undefined);
    }
    const nextAt = new Date(nextRunMs(everyHours, alignedTo === undefined ? nowMs : Date.parse(alignedTo), nowMs));
    const after = describe({ pipelineId, everyHours, nextAt });
    if (before?.everyHours !== everyHours || before.nextAt.getTime() !== nextAt.getTime()) {
      await writeSchedule(tx, { pipelineId, everyHours, nextAt });
      const summary = `Scheduled verification ${formatInterval(everyHours)}.`;
      await recordPipelineChange(tx, pipeline, { kind: 'change', summary, before: describe(before), after });
    } else nothingChanged();
    return after;
  });
}
