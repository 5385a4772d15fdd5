import { execFileSync, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { isAbsolute, join } from 'node:path';
import { signalProcess } from '@/lib/host/postgres/pid-file';
import { eventually } from './eventually';

export const CHECKOUT = join(import.meta.dirname, '../..');
export const BOOTSTRAP = join(CHECKOUT, 'lib/cli/bootstrap.js');

/** Zombies are left out: in a container nothing may ever collect them. */
function livingProcesses() {
  return execFileSync('ps', ['-Aww', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , stat]) => !stat.startsWith('Z'))
    .map(([pid, parent, , ...args]) => ({ pid: Number(pid), parent: Number(parent), command: args.join(' ') }));
}

export function stillAlive(processes: { pid: number }[]) {
  return livingProcesses().filter(({ pid }) => processes.some((known) => known.pid === pid));
}

/** A real `tailrace` command, in a process group of its own as a shell would start it. */
export class TailraceProcess {
  stdout = '';
  stderr = '';
  readonly pid: number;
  /** Comes once nothing holds its output open, so the output is whole. */
  readonly exitCode: Promise<number | null>;
  private readonly child;
  private readonly seen = new Map<number, { pid: number; command: string }>();

  /** `['npm', 'start']` goes through npm, a path is run itself, and anything else is given to `tailrace`. */
  constructor(args: string[], variables: Record<string, string | number | undefined>, options: SpawnOptions = {}) {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(TAILRACE_|npm_lifecycle_|FORCE_COLOR)/.test(name),
    );
    const env = { ...Object.fromEntries(inherited), ...variables } as NodeJS.ProcessEnv;
    const direct = isAbsolute(args[0]) ? args : [process.execPath, BOOTSTRAP, ...args];
    const [program, ...rest] = args[0] === 'npm' ? [...args, '--silent'] : direct;
    this.child = spawn(program, rest, { cwd: CHECKOUT, env, detached: true, ...options });
    this.pid = this.child.pid!;
    this.child.stdout!.on('data', (chunk) => (this.stdout += chunk));
    this.child.stderr!.on('data', (chunk) => (this.stderr += chunk));
    this.exitCode = once(this.child, 'close').then(([code]) => code);
  }

  async ready(): Promise<this> {
    const isReady = () => this.stdout.includes('Press Ctrl-C');
    const assertReady = () => {
      if (!isReady()) throw new Error(`Tailrace did not start: ${this.stderr}`);
    };
    await eventually(() => this.child.exitCode === null && assertReady(), { timeoutMs: 100_000 });
    assertReady();
    return this;
  }

  /** It and its descendants, with those that an earlier call saw and that have been orphaned since. */
  family() {
    const all = livingProcesses();
    const isOurs = ({ pid, command }) =>
      this.seen.get(pid)?.command === command ||
      (pid === this.pid && (this.child.exitCode ?? this.child.signalCode) === null);
    const family = new Set(all.filter(isOurs));
    for (const member of family) {
      this.seen.set(member.pid, member);
      for (const child of all.filter(({ parent }) => parent === member.pid)) family.add(child);
    }
    return [...family];
  }

  member(command: RegExp) {
    const found = this.family().find((member) => command.test(member.command));
    if (!found) throw new Error(`No process matches ${command}`);
    return found;
  }

  /** As Ctrl-C does: to the whole group. */
  interrupt(): Promise<number | null> {
    signalProcess(-this.pid, 'SIGINT');
    return this.exitCode;
  }

  /** Kills every process at once, as a power cut would. */
  async kill(): Promise<void> {
    await eventually(() => {
      const family = this.family();
      for (const { pid } of family) signalProcess(pid, 'SIGKILL');
      if (family.length > 0) throw new Error(`Still alive: ${JSON.stringify(family)}`);
    });
  }
}

export function apiClient(port: number, token: string) {
  return async (method: string, path: string, body?: unknown) => {
    const response = await fetch(`http://127.0.0.1:${port}/api/v1/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, ...(body ? { 'content-type': 'application/json' } : {}) },
      body: body ? JSON.stringify(body) : undefined,
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  };
}
