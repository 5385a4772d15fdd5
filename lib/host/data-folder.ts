import fs from 'node:fs';
import { join } from 'node:path';
import { generateSecret } from './secrets';
import { SetupError } from './setup-error';

export function prepareDataFolder(dataDir: string): void {
  // Root runs Postgres as another user, who has to pass through. Everything inside has a mode of its own.
  const mode = process.getuid?.() === 0 ? 0o711 : 0o700;
  try {
    fs.mkdirSync(dataDir, { recursive: true, mode });
    fs.accessSync(dataDir, fs.constants.R_OK | fs.constants.W_OK | fs.constants.X_OK);
    const isOurs = fs.statSync(dataDir).uid === process.getuid?.();
    if (isOurs && fs.readdirSync(dataDir).length === 0) fs.chmodSync(dataDir, mode);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === 'EEXIST' ? 'it is a file' : message.replace(/^\w+: |,.*$/g, '');
    throw new SetupError(`The data folder ${dataDir} cannot be used: ${cause}. Set TAILRACE_DATA_DIR to another.`);
  }
}

/** The secret in the file of that name, readable by its owner alone. On first use it is `initial`, or a new one. */
export function keptSecret(dataDir: string, name: string, initial?: string): string {
  const file = join(dataDir, name);
  if (!fs.existsSync(file)) {
    // Linked into place once on disk, so that neither a power cut nor a second process can leave half of one.
    const draft = `${file}.${process.pid}`;
    fs.writeFileSync(draft, `${initial ?? generateSecret()}\n`, { mode: 0o600, flush: true });
    try {
      fs.linkSync(draft, file);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    } finally {
      fs.rmSync(draft);
    }
  }
  const secret = fs.readFileSync(file, 'utf8').trim();
  if (!secret)
    throw new SetupError(
      `${file} is empty. Put back a copy of it. If nothing depends on it yet, or it is the token, delete it.`,
    );
  return secret;
}

export function dropSecret(dataDir: string, name: string): void {
  fs.rmSync(join(dataDir, name), { force: true });
}
