// The encryption key in the data folder. A file and the state store cannot change in one step, so a rotation has three:
//
// 1. The new key is written to `secret-key.next`, and flushed to disk.
// 2. The state store moves to it, in one transaction.
// 3. The old key gets a second name, and `secret-key.next` is renamed over `secret-key`.
//
// Wherever that is cut short, one of the two files opens the store, and the store's key check says which. Before step 2
// has committed, `secret-key.next` opens nothing and is ignored. After it, the next command does step 3.
import fs from 'node:fs';
import { join } from 'node:path';

export const KEY_FILE = 'secret-key';
const NEXT_KEY_FILE = `${KEY_FILE}.next`;

/** A new name survives a power cut only once the folder that holds it has been flushed. */
function flushFolder(dataDir: string): void {
  const folder = fs.openSync(dataDir, 'r');
  try {
    fs.fsyncSync(folder);
  } finally {
    fs.closeSync(folder);
  }
}

export function writeNextKey(dataDir: string, key: string): void {
  const next = join(dataDir, NEXT_KEY_FILE);
  fs.writeFileSync(next, `${key}\n`, { mode: 0o600, flush: true });
  // Under sudo the file would be root's, and the user who runs Tailrace could not read it.
  if (process.getuid?.() === 0) fs.chownSync(next, fs.statSync(join(dataDir, KEY_FILE)).uid, -1);
  flushFolder(dataDir);
}

export function readNextKey(dataDir: string): string | undefined {
  const file = join(dataDir, NEXT_KEY_FILE);
  return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim() : undefined;
}

/** Returns the file in which the old key stays, since earlier backups can be restored only with that. */
export function adoptNextKey(dataDir: string): string {
  const [current, next] = [join(dataDir, KEY_FILE), join(dataDir, NEXT_KEY_FILE)];
  // Named after the rotation and not the present moment, so that a second attempt finds the first one's link.
  const retired = `${current}.until-${fs.statSync(next).mtime.toISOString().replace(/[-:.]/g, '')}`;
  if (!fs.existsSync(retired)) fs.linkSync(current, retired);
  flushFolder(dataDir);
  fs.renameSync(next, current);
  flushFolder(dataDir);
  return retired;
}
