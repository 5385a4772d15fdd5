import { fork, type ChildProcess } from 'node:child_process';
import { watchFile } from 'node:fs';
import type { Config } from '@/lib/host/config';
import { logger } from '@/lib/host/logger';
import { signalProcess } from '@/lib/host/postgres/pid-file';
import { SetupError } from '@/lib/host/setup-error';
import { retryDelayMs } from '@/lib/model/pipelines/retry';
import { PIPELINE_PROGRAM, RUNNER_PROGRAM } from './paths';

const LONGEST_STOP_MS = 20_000;
/** A runner that lasted this long is started again without the delay that earlier crashes built up. */
const HEALTHY_RUN_MS = 30_000;

/** The runner as a process of its own, so that neither a busy dashboard nor a crash holds the other up. */
export class RunnerChild {
  private child: ChildProcess | undefined;
  private restartTimer: NodeJS.Timeout | undefined;
  private crashes = 0;
  private stopping = false;

  constructor(private readonly config: Config) {}

  /** Resolves once the runner is at work. */
  async start(): Promise<void> {
    const child = this.spawn();
    if (process.env.NODE_ENV === 'development') {
      for (const program of [RUNNER_PROGRAM, PIPELINE_PROGRAM])
        watchFile(program, { interval: 500 }, () => this.child?.kill());
    }
    await new Promise((resolve, reject) => {
      child.once('message', resolve);
      child.once('exit', () => reject(new SetupError('The runner did not start.')));
    });
  }

  /** Lets the pipelines finish their work in flight. */
  async stop(): Promise<void> {
    this.stopping = true;
    clearTimeout(this.restartTimer);
    const { child } = this;
    if (!child?.pid) return;
    const exited = new Promise((resolve) => child.once('close', resolve));
    child.kill();
    const timer = setTimeout(() => child.kill('SIGKILL'), LONGEST_STOP_MS);
    await exited;
    clearTimeout(timer);
    signalProcess(-child.pid, 'SIGKILL');
  }

  private spawn(): ChildProcess {
    const startedMs = Date.now();
    // In a process group of its own with its pipelines, so that Ctrl-C reaches only us, who know the order to stop in.
    const child = fork(RUNNER_PROGRAM, { detached: true, stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
    this.child = child;
    child.on('error', (err) => logger.error({ err }, 'The runner cannot be reached'));
    // Unlike `exit`, this also comes when the process could not be created.
    child.once('close', (code, signal) => {
      this.child = undefined;
      if (this.stopping) return;
      this.crashes = code === 0 || Date.now() - startedMs > HEALTHY_RUN_MS ? 1 : this.crashes + 1;
      logger.warn({ code, signal }, 'The runner has stopped, and is being started again');
      this.restartTimer = setTimeout(() => this.spawn(), retryDelayMs(this.crashes));
    });
    if (child.pid) child.send(this.config, () => undefined);
    return child;
  }
}
