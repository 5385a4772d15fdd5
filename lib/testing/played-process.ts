import type { SaveCutover } from '@/lib/engine/contract/cutover';
import type { Report } from '@/lib/engine/contract/report';
import { cutoverSaver } from '@/lib/runner/ask-runner';
import { Outbox } from '@/lib/runner/outbox';
import { answerRunnerRequest } from '@/lib/runner/pipeline-run';
import { writeReportBatch } from '@/lib/store/pipelines/reports';
import { claimPipeline } from '@/lib/store/pipelines/work';
import type { Store } from '@/lib/store/store';
import { report } from './reports';

export interface PlayedProcess {
  outbox: Outbox;
  saveCutover: SaveCutover;
  /** Stores the reports as one batch. */
  send: (...reports: Partial<Report>[]) => Promise<void>;
}

/** Stands in for the next process of a pipeline that has been started, so that a test decides what is reported. */
export async function playProcess(store: Store, id: string): Promise<PlayedProcess> {
  const claim = await claimPipeline(store, id, null);
  if (!claim) throw new Error('The pipeline has not been started.');
  const status = { state: 'running', hasProcess: true, failure: null, incidentCount: 0, stream: null } as const;
  const outbox = new Outbox(claim.assignment.epoch, status, (batch) => writeReportBatch(store, id, batch));
  return {
    outbox,
    saveCutover: cutoverSaver((request) => answerRunnerRequest(store, claim, request)),
    send(...reports) {
      for (const one of reports) outbox.addProgress(report(one));
      return outbox.flush();
    },
  };
}
