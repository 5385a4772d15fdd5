import type { DesiredState } from '@/lib/engine/contract/assignment';
import type { StateAnswer } from '@/lib/engine/contract/state-store';
import type { Cause, Failure } from '@/lib/model/failure';
import { afterFailedAttempt, type GiveUpRule } from '@/lib/model/pipelines/retry';
import { answerCutoverUpdate } from '@/lib/store/moves/save-cutover';
import { answerStateRequest } from '@/lib/store/pipelines/kept-state';
import { stoppedStatus, writeReportBatch, type ProcessStatus } from '@/lib/store/pipelines/reports';
import type { Launch } from '@/lib/store/pipelines/work';
import type { Store } from '@/lib/store/store';
import type { RunnerRequest } from './channel';
import { Outbox } from './outbox';
import { PipelineChild } from './pipeline-child';

/** A process that crashes sooner than this goes on with the incident before it, and so with its back-off. */
const PROVEN_AFTER_MS = 60_000;

interface RunOptions {
  store: Store;
  processPath: string;
  launch: Launch;
  desired: DesiredState;
  /** How the process before this one crashed. */
  earlierCrash: Failure | null;
  onNews: () => void;
}

export function answerRunnerRequest(
  store: Store,
  { assignment }: Launch,
  request: RunnerRequest,
): Promise<StateAnswer> {
  return request.kind === 'cutover'
    ? answerCutoverUpdate(store, assignment, request.update)
    : answerStateRequest(store, assignment, request);
}

/** The life of one process: it turns reports, and the way the process ends, into what the store should say. */
export class PipelineRun {
  readonly epoch: number;
  readonly revision: number;
  readonly outbox: Outbox;
  readonly child: PipelineChild;
  /** Resolves once the last status is in the outbox. */
  readonly ended: Promise<void>;
  end: { atMs: number; crash: Failure | null } | undefined;

  readonly #startedAtMs = Date.now();
  readonly #earlierCrash: Failure | null;

  constructor({ store, processPath, launch, desired, earlierCrash, onNews }: RunOptions) {
    const { pipelineId, epoch, settings } = launch.assignment;
    this.epoch = epoch;
    this.revision = launch.revision;
    this.#earlierCrash = earlierCrash;
    const first = this.#statusOf({ state: 'starting', failure: null, incidentCount: 0, stream: null });
    this.outbox = new Outbox(epoch, first, (batch) => writeReportBatch(store, pipelineId, batch));
    const askStore = answerRunnerRequest.bind(null, store, launch);
    this.child = new PipelineChild(processPath, launch, desired, askStore, (report) => {
      this.outbox.setStatus(this.#statusOf(report));
      this.outbox.addProgress(report);
      onNews();
    });
    this.ended = this.child.ended.then((cause) => {
      const crash = cause && this.#recordCrash(cause, settings);
      if (!crash) this.markStopped();
      this.end = { atMs: Date.now(), crash };
      onNews();
    });
  }

  markStopped(): void {
    const { failure, cascade } = this.outbox.status;
    this.outbox.setStatus({ ...stoppedStatus(failure), cascade });
  }

  #statusOf(report: Omit<ProcessStatus, 'hasProcess'>): ProcessStatus {
    const { state, failure, incidentCount, stream, cascade, history, locks } = report;
    const status = { state, failure, incidentCount, stream, cascade, history, locks, hasProcess: true };
    // Failed lasts until work succeeds again, which a new process has yet to show.
    return state === 'starting' && this.#earlierCrash
      ? { ...status, state: 'failed', failure: this.#earlierCrash }
      : status;
  }

  #recordCrash(cause: Cause, rule: GiveUpRule): Failure {
    const nowMs = Date.now();
    const open = nowMs - this.#startedAtMs < PROVEN_AFTER_MS ? this.#earlierCrash : null;
    const failure = afterFailedAttempt(open ?? undefined, { step: 'ingestion', cause, permanent: false, nowMs }, rule);
    this.outbox.setStatus({ ...stoppedStatus(null), state: failure.nextRetryAt ? 'failed' : 'gave_up', failure });
    this.outbox.addEvent({ ...cause, at: new Date(nowMs).toISOString(), level: 'error', table: null, notable: false });
    return failure;
  }
}
