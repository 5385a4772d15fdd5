import { closeSync, constants, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';

// Loaded late, as it may only just have been installed.
const locks = async () => (await import('fs-native-extensions')).default;

function openForWriting(dir, name) {
  mkdirSync(join(dir, 'dist'), { recursive: true });
  return openSync(join(dir, 'dist', name), 'a');
}

/** Two commands started together take turns. */
export async function withBuildLock(dir, work) {
  const lock = openForWriting(dir, 'build.lock');
  await (await locks()).waitForLock(lock);
  await work().finally(() => closeSync(lock));
}

/** For the rest of this process's life. It needs no right to write to the checkout. */
export async function markBuildInUse(dir, build) {
  const lock = openSync(join(dir, `dist/${build}-in-use.lock`), constants.O_RDONLY | constants.O_CREAT);
  await (await locks()).waitForLock(lock, { shared: true });
}

export class BuildInUseError extends Error {}

/** A running Tailrace loads its pages and programs as it needs them, and would break if they were replaced. */
export async function assertBuildNotInUse(dir, build) {
  const lock = openForWriting(dir, `${build}-in-use.lock`);
  const isFree = (await locks()).tryLock(lock);
  closeSync(lock);
  if (!isFree)
    throw new BuildInUseError('Tailrace is already running from this folder. Stop it, so that it can be rebuilt.');
}
