import { setTimeout as sleep } from 'node:timers/promises';
import { DiagnosedError } from '@/lib/model/failure';
import { formatLsn } from '@/lib/model/lsn';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { diagnose, errorCode } from '@/lib/postgres/connection/diagnose';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { CascadeRunner } from './cascade-runner';
import type { Assignment, DesiredState } from './contract/assignment';
import type { SaveCutover } from './contract/cutover';
import type { OpenDestination } from './contract/destination';
import type { Report, RunningPipeline } from './contract/report';
import { EventLog } from './event-log';
import { Incidents } from './incidents';
import { Mover } from './move/mover';
import { SessionRun, type PipelineMemory } from './session';
import { endOwnBackends } from './source';
import { StreamClock } from './stream/stream-clock';
import { TableSet } from './tables/table-set';
import { Throttle } from './throttle';
import { Verifier } from './verify/verifier';

const FINISH_WITHIN_MS = 3000;
/** For the last confirmation to leave before its socket is cut. */
const LAST_WORDS_MS = 20;

/** A slot whose WAL can no longer be decoded looks healthy in the catalog, so Recreate slot does not replace it by itself. */
function explainStreamFailure(reason: unknown, { pipelineId }: Assignment): DiagnosedError {
  const error = diagnose(reason, 'source');
  if (errorCode(reason) !== SQLSTATE.internalError) return error;
  const hint = `See the source's own log. If it cannot decode its WAL, stop the pipeline, drop the slot with this SQL, and choose Recreate slot.\n\nselect pg_drop_replication_slot('${mainSlotName(pipelineId)}');`;
  return new DiagnosedError({ ...error.details, hint });
}

export interface RunnerHooks {
  /** Called when a table joins the main stream, which the next few reports will show. */
  onGoingLive?: () => void;
  saveCutover?: SaveCutover;
}

/** Runs sessions one after another, backing off between failures, until it is stopped or gives up. */
class SessionLoop implements RunningPipeline {
  private readonly memory: PipelineMemory;
  private readonly stopping = new AbortController();
  private readonly cascade: CascadeRunner;
  private readonly done: Promise<void>;
  private session: SessionRun | undefined;
  private hasStreamed = false;
  private gaveUp = false;

  constructor(
    assignment: Assignment,
    desired: DesiredState,
    openDestination: OpenDestination,
    { onGoingLive, saveCutover }: RunnerHooks,
  ) {
    const log = new EventLog();
    const [tables, incidents] = [new TableSet(assignment, log, onGoingLive), new Incidents(assignment.settings)];
    this.cascade = new CascadeRunner({
      tables,
      log,
      incidents,
      reschedule: () => this.session?.reschedule(),
      fail: (error) => this.session?.end(error),
    });
    this.memory = {
      assignment,
      openDestination: (...args) => this.cascade.open(() => openDestination(...args)),
      log,
      tables,
      incidents,
      verifier: new Verifier(),
      mover: new Mover(saveCutover),
      throttle: new Throttle(),
      streamClock: new StreamClock(),
      isIntakeLocked: this.cascade.isIntakeLocked,
      slotIsUnreadable: false,
      attemptedLsn: 0n,
    };
    this.setDesired(desired);
    this.done = this.run();
  }

  takeReport(): Report {
    const { incidents, tables, log } = this.memory;
    const stream = this.session?.main?.current;
    this.hasStreamed ||= stream !== undefined;
    this.noteSuccess();
    const failure = incidents.of('ingestion') ?? incidents.of('cascade');
    const gaveUp = this.gaveUp || incidents.of('cascade')?.nextRetryAt === null;
    return {
      state: gaveUp ? 'gave_up' : failure ? 'failed' : this.hasStreamed ? 'running' : 'starting',
      failure: failure ?? incidents.latest ?? null,
      incidentCount: incidents.count,
      stream: stream
        ? {
            checkedInAt: stream.checkedInAt?.toISOString() ?? null,
            appliedLsn: formatLsn(stream.appliedLsn),
            receivedBytes: stream.receivedBytes,
          }
        : null,
      history: this.session?.main?.history ?? this.memory.history,
      cascade: this.cascade.report(),
      timeMs: this.memory.streamClock.take(),
      locks: this.session?.lockWatch?.locks,
      ...tables.takeReport(stream?.appliedLsn),
      events: log.take(),
      verification: this.memory.verifier.takeReport(),
      schema: this.memory.mover.takeReport(),
    };
  }

  setDesired(desired: DesiredState): void {
    this.memory.tables.setDesired(desired);
    const { maxCopyBytesPerSecond = this.memory.assignment.settings.maxCopyBytesPerSecond } = desired;
    this.memory.throttle.bytesPerSecond = maxCopyBytesPerSecond;
    this.memory.verifier.setDesired(desired.verificationId);
    this.memory.mover.setDesired(desired.cutover);
    this.cascade.setDesired(desired.cascadeRequest);
    this.session?.reschedule();
  }

  async stop(): Promise<void> {
    await Promise.race([this.memory.mover.pause, sleep(FINISH_WITHIN_MS / 2, undefined, { ref: false })]);
    this.stopping.abort();
    const stream = this.session?.main?.current;
    const finished = stream?.hold(0n, () => {
      stream.close();
    });
    await Promise.race([finished?.catch(() => undefined), sleep(FINISH_WITHIN_MS, undefined, { ref: false })]);
    await sleep(LAST_WORDS_MS);
    this.session?.end(this.stopping.signal.reason);
    const merged = Promise.race([this.cascade.finish(), sleep(FINISH_WITHIN_MS, undefined, { ref: false })]);
    await Promise.all([this.done, merged, endOwnBackends(this.memory.assignment)]);
  }

  private noteSuccess(): void {
    const { incidents, log } = this.memory;
    if (this.session?.hasSucceeded && incidents.succeed('ingestion')) {
      log.note({ code: 'pipeline_recovered', text: 'Replication has recovered.' });
    }
  }

  private async run(): Promise<void> {
    const { memory, stopping } = this;
    for (;;) {
      this.session = new SessionRun(memory);
      const reason = await this.session.run();
      if (stopping.signal.aborted) return;
      this.noteSuccess();
      if (this.session.main && errorCode(reason) === SQLSTATE.undefinedObject) memory.slotIsUnreadable = true;
      const error = this.session.main ? explainStreamFailure(reason, memory.assignment) : diagnose(reason, 'source');
      memory.attemptedLsn = this.session.main?.readLsn ?? memory.attemptedLsn;
      memory.history = this.session.main?.history ?? memory.history;
      this.session = undefined;

      const failure = memory.incidents.fail('ingestion', error);
      memory.log.failure(failure);
      if (failure.nextRetryAt === null) {
        this.gaveUp = !error.permanent;
        return;
      }
      const waitMs = Date.parse(failure.nextRetryAt) - Date.now();
      if (!(await sleep(waitMs, true, { signal: stopping.signal }).catch(() => false))) return;
    }
  }
}

export function runPipeline(
  assignment: Assignment,
  desired: DesiredState,
  openDestination: OpenDestination,
  hooks: RunnerHooks = {},
): RunningPipeline {
  return new SessionLoop(assignment, desired, openDestination, hooks);
}
