import { spawn, type ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { installedFolders } from '@/lib/host/postgres/installed';

/** Undefined where no Postgres is installed, as the builds from npm come without it. */
export const PG_RECVLOGICAL = installedFolders()
  .map((folder) => join(folder, 'pg_recvlogical'))
  .find((path) => existsSync(path));

/** Another tool's consumer of a slot, until the test ends. Without `confirms` it checks in and confirms nothing. */
export function consumeSlot(url: string, slot: string, { publication = 'p', confirms = true } = {}): ChildProcess {
  const stream = [
    '-o',
    'proto_version=1',
    '-o',
    `publication_names=${publication}`,
    '--start',
    '--no-loop',
    '--file=-',
  ];
  // It confirms only when it syncs its file.
  const timing = ['--status-interval=1', `--fsync-interval=${confirms ? 1 : 3600}`];
  const consumer = spawn(PG_RECVLOGICAL, ['-d', url, '-S', slot, ...stream, ...timing], { stdio: 'ignore' });
  onTestFinished(() => void consumer.kill());
  return consumer;
}
