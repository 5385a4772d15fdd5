import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { tryFileLock } from '@/lib/host/file-lock';
import { SetupError } from '@/lib/host/setup-error';
import type { Lifetime } from './lifetime';

const LONGEST_WAIT_MS = 60_000;
const POLL_MS = 50;

const residentSchema = z.object({ pid: z.number(), url: z.string(), hasPrivateStore: z.boolean() });

/** A running `tailrace start`. */
export type Resident = z.infer<typeof residentSchema>;

function readResident(lockFile: string): Resident | undefined {
  try {
    return residentSchema.parse(JSON.parse(fs.readFileSync(lockFile, 'utf8')));
  } catch {
    return undefined;
  }
}

/**
 * Takes the data folder for the rest of this process's life, or else says who lives there. A holder that is no
 * resident (a query, or a Tailrace that is stopping) will soon be gone, and is waited for.
 */
export async function claimFolder(dataDir: string, lifetime: Lifetime, us?: Resident): Promise<Resident | undefined> {
  const lockFile = join(dataDir, 'tailrace.lock');
  const uid = fs.statSync(lockFile, { throwIfNoEntry: false })?.uid;
  if (uid !== undefined && uid !== process.getuid?.()) {
    throw new SetupError(`The data folder ${dataDir} belongs to the user with ID ${uid}. Run Tailrace as that user.`);
  }
  for (const deadline = Date.now() + LONGEST_WAIT_MS; Date.now() < deadline;) {
    if (tryFileLock(lockFile)) {
      fs.writeFileSync(lockFile, us ? JSON.stringify(us) : '');
      lifetime.signal.addEventListener('abort', () => fs.truncate(lockFile, () => undefined));
      return undefined;
    }
    const resident = readResident(lockFile);
    if (resident) return resident;
    await lifetime.unlessStopped(sleep(POLL_MS));
  }
  throw new SetupError(`The data folder ${dataDir} is still in use by another Tailrace command. End that one first.`);
}

/** For work that cannot be done under a running Tailrace. */
export async function claimStoppedFolder(dataDir: string, lifetime: Lifetime): Promise<void> {
  const resident = await claimFolder(dataDir, lifetime);
  if (resident) throw new SetupError(`Tailrace is running on ${dataDir} (process ${resident.pid}). Stop it first.`);
}
