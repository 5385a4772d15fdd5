import { execFile } from 'node:child_process';
import { createHash, randomInt } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { postgresOwner } from '@/lib/host/postgres/owner';
import type { TestServer } from './postgres-server';

const run = promisify(execFile);
const making = new Map<string, Promise<void>>();

async function makeTemplate(template: string, server: TestServer): Promise<void> {
  await server.start();
  await server.stop();
  // Another process may be making it too, and the first to finish wins.
  const draft = `${template}.${process.pid}`;
  await run('cp', ['-a', server.dataDir, draft]);
  await fs.promises.rename(draft, template).catch(() => fs.promises.rm(draft, { recursive: true }));
  await server.destroy();
}

/**
 * Gives a server the files of one that was made earlier, which takes a tenth of the time of `initdb`. Does nothing where
 * there is no `pg_resetwal`, as in the builds from npm. `newAlike` is asked for the first server of each `variant`.
 */
export async function fillFromTemplate(server: TestServer, variant: string, newAlike: () => Promise<TestServer>) {
  const resetWal = join(server.binDir, 'pg_resetwal');
  if (!fs.existsSync(resetWal)) return;
  const key = createHash('sha256')
    .update([resetWal, fs.statSync(resetWal).mtimeMs, variant].join())
    .digest('hex');
  const template = join(process.env.TEST_SCRATCH_DIR ?? tmpdir(), `tailrace-template-${process.getuid()}-${key}`);
  if (!fs.existsSync(template)) {
    if (!making.has(template)) making.set(template, newAlike().then(makeTemplate.bind(null, template)));
    await making.get(template);
  }

  fs.mkdirSync(dirname(server.dataDir));
  fs.chmodSync(dirname(server.dataDir), 0o711);
  await run('cp', ['-a', template, server.dataDir]);
  // Tailrace tells servers apart by the system identifier, which is the first field of this file. Its checksum is then
  // wrong and the WAL belongs to another server, and `pg_resetwal` puts both right.
  const control = join(server.dataDir, 'global/pg_control');
  const bytes = fs.readFileSync(control);
  bytes.writeBigUInt64LE((BigInt(Math.floor(Date.now() / 1000)) << 32n) | BigInt(randomInt(2 ** 32)));
  fs.writeFileSync(control, bytes);
  await run(resetWal, ['--force', server.dataDir], { ...postgresOwner(), cwd: '/' });
}
