import { closeSync, openSync } from 'node:fs';
import { tryLock } from 'fs-native-extensions';

export interface FileLock {
  /** A child process that inherits this descriptor holds the lock too, for as long as it lives. */
  fd: number;
  release(): void;
}

/** Null while another holds the lock. The kernel releases it however its holders end, so it is never stale. */
export function tryFileLock(path: string): FileLock | null {
  const fd = openSync(path, 'a', 0o600);
  if (tryLock(fd)) {
    return {
      fd,
      release: () => {
        closeSync(fd);
      },
    };
  }
  closeSync(fd);
  return null;
}
