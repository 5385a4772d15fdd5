// A pipeline's staged files lie in one folder, named after the epoch that has it. Taking over renames the folder, so
// from that instant every path that an earlier process knows leads nowhere, and none of its commits can land.
import { randomBytes } from 'node:crypto';
import { mkdir, open, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { DestinationDown } from '@/lib/engine/contract/errors';
import { takenOver } from '../../kit/errors';

export function newId(): string {
  return randomBytes(8).toString('hex');
}

export function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === 'ENOENT';
}

/** Runs file operations, and turns what they throw into the destination's failure. */
export async function onDisk<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof DestinationDown) throw error;
    if (isMissing(error)) throw takenOver('staging folder');
    const { code, message } = error as NodeJS.ErrnoException;
    const isFull = code === 'ENOSPC' || code === 'EDQUOT';
    throw new DestinationDown(
      {
        code: isFull ? 'destination_disk_full' : 'destination_staging_failed',
        summary: isFull ? "The disk of Tailrace's data folder is full." : 'The staged files cannot be read or written.',
        detail: message,
        hint: isFull ? 'Free some space there.' : "Check the disk, and the rights on the data folder's duckdb folder.",
      },
      { cause: error },
    );
  }
}

export async function syncFolder(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}

/** The pipeline's folder appears with its first epoch inside, so that two processes cannot each make one. */
async function createFolder(root: string): Promise<void> {
  const draft = `${root}.${newId()}`;
  await mkdir(join(draft, '0-new'), { recursive: true, mode: 0o700 });
  await rename(draft, root).finally(() => rm(draft, { recursive: true, force: true }));
  // The database's, the staging and the duckdb folder may all be new, too.
  for (let path = root, level = 0; level < 4; level++) await syncFolder((path = dirname(path)));
}

async function findFolder(root: string): Promise<string | undefined> {
  const names = await readdir(root).catch((error: unknown) => {
    if (!isMissing(error)) throw error;
  });
  return names?.find((name) => /^\d+-/.test(name));
}

/** Returns the folder's new path. A second attempt of the same epoch shuts out the first as well. */
export async function takeOverFolder(root: string, epoch: number): Promise<string> {
  const present = await findFolder(root);
  if (present === undefined) await createFolder(root);
  else if (parseInt(present) > epoch) throw takenOver('staging folder');
  const path = join(root, `${epoch}-${newId()}`);
  await rename(join(root, present ?? '0-new'), path);
  await syncFolder(root);
  return path;
}
