import { fork, type ChildProcess } from 'node:child_process';
import type { DesiredState } from '@/lib/engine/contract/assignment';
import type { Report } from '@/lib/engine/contract/report';
import { truncateMessage, type Cause } from '@/lib/model/failure';
import type { Launch } from '@/lib/store/pipelines/work';
import {
  HEARTBEAT_MS,
  PROCESS_SILENCE_BEATS,
  STOP_LIMIT_MS,
  STOP_SIGNALS,
  type AskRunner,
  type ProcessMessage,
  type RunnerMessage,
} from './channel';

/** A pipeline's process, as its runner sees it. */
export class PipelineChild {
  /** Resolves after the last report, with the cause if the process crashed. */
  readonly ended: Promise<Cause | null>;
  readonly #child: ChildProcess;
  #desired: DesiredState;
  #silentBeats = 0;
  #askedToStop = false;
  #crashDetail = '';

  constructor(
    path: string,
    { assignment, destination }: Launch,
    desired: DesiredState,
    askStore: AskRunner,
    onReport: (report: Report) => void,
  ) {
    this.#desired = desired;
    // The ID is there for `ps`.
    this.#child = fork(path, [assignment.pipelineId], { execArgv: [], stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
    this.#child.on('message', (message: ProcessMessage) => {
      this.#silentBeats = 0;
      if (message.type === 'report') onReport(message.report);
      else if (message.type === 'crash') this.#crashDetail = message.detail;
      else void askStore(message.request).then((answer) => this.#send({ type: 'state', id: message.id, answer }));
    });
    this.#child.on('error', (error) => (this.#crashDetail = error.message));
    const heartbeat = setInterval(() => this.#beat(), HEARTBEAT_MS);
    this.ended = new Promise((resolve) => {
      this.#child.once('close', (code, signal) => {
        clearInterval(heartbeat);
        resolve(this.#crashCause(code, signal));
      });
    });
    this.#send({ type: 'start', assignment, destination, desired });
  }

  setDesired(desired: DesiredState): void {
    if (JSON.stringify(desired) === JSON.stringify(this.#desired)) return;
    this.#desired = desired;
    this.#send({ type: 'desired', desired });
  }

  /** Killing is safe, as a destination's checkpoint is stored with its data. */
  stop(): void {
    if (this.#askedToStop) return;
    this.#askedToStop = true;
    this.#send({ type: 'stop' });
    const timer = setTimeout(() => this.#child.kill('SIGKILL'), STOP_LIMIT_MS);
    void this.ended.then(() => clearTimeout(timer));
  }

  #beat(): void {
    this.#send({ type: 'heartbeat' });
    if (++this.#silentBeats < PROCESS_SILENCE_BEATS) return;
    this.#crashDetail = 'It had not reported for a minute.';
    this.#child.kill('SIGKILL');
  }

  #send(message: RunnerMessage): void {
    // A closed channel means that the process is ending, which `ended` reports.
    if (this.#child.connected) this.#child.send(message, () => undefined);
  }

  #crashCause(code: number | null, signal: NodeJS.Signals | null): Cause | null {
    // A service manager signals every process at once, and this one may hear of it before its runner does.
    if (this.#askedToStop || code === 0 || (signal && STOP_SIGNALS.includes(signal))) return null;
    const summary = `The pipeline's process ended unexpectedly (${signal ?? `exit code ${String(code)}`}).`;
    return {
      code: 'process_crashed',
      summary,
      message: truncateMessage(`${summary} ${this.#crashDetail}`.trim()),
      hint: "It resumes from its checkpoint. If this repeats, check the host's free memory and Tailrace's own output.",
    };
  }
}
