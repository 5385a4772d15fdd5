import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = resolve(fileURLToPath(import.meta.url), '../../../..');

/** A packed release comes built, and npm leaves the lockfile out of it. */
export const isCheckout = existsSync(join(root, 'package-lock.json'));

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
const PARENT_POLL_MS = 100;

/** npm passes other signals on, but `kill -9` of npm would leave this process holding the port, unseen. */
function stopWithNpm() {
  if (!process.env.npm_lifecycle_script?.startsWith('exec node lib/cli/')) return;
  const npmPid = process.ppid;
  const timer = setInterval(() => {
    if (process.ppid === npmPid) return;
    clearInterval(timer);
    process.kill(process.pid, 'SIGTERM');
  }, PARENT_POLL_MS).unref();
}

export function prepareEnvironment(nodeEnv) {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    throw new Error(`Tailrace needs Node.js 20.19 or later, and this is ${process.versions.node}.`);
  }
  process.env.NODE_ENV = nodeEnv;
  process.env.NEXT_TELEMETRY_DISABLED = '1';
  stopWithNpm();
}

/** Runs a tool in the checkout. With `quiet`, its output is shown only if it fails. */
export async function run(program, args, { env, quiet = false } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TAILRACE_'));
  const PATH = join(root, 'node_modules/.bin') + delimiter + process.env.PATH;
  const child = spawn(program, args, {
    cwd: root,
    env: { ...Object.fromEntries(inherited), PATH, ...env },
    stdio: quiet ? ['ignore', 'pipe', 'pipe'] : 'inherit',
    // A group of its own, so that a signal sent to this process alone can be passed on to the tool's workers too.
    detached: quiet,
  });
  const output = [];
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (chunk) => output.push(chunk));
  let interruption;
  const passOn = (signal) => {
    if (!interruption) process.kill(quiet ? -child.pid : child.pid, signal);
    interruption = signal;
  };
  for (const signal of SIGNALS) process.on(signal, passOn);
  const [code] = await once(child, 'close');
  for (const signal of SIGNALS) process.off(signal, passOn);
  if (interruption) process.exit(128 + constants.signals[interruption]);
  if (code === 0) return;
  process.stderr.write(Buffer.concat(output));
  throw new Error(`\`${[program, ...args].join(' ')}\` failed.`);
}

/** Ends the process with one line if `steps` fails. */
export async function runSetup(steps) {
  try {
    await steps();
  } catch (error) {
    console.error(error.message);
    process.exit(1);
  }
}
