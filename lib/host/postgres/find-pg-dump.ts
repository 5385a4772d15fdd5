import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { DiagnosedError } from '@/lib/model/failure';
import { namedPgDump } from '../environment';
import { installedFolders } from './installed';

export interface PgDump {
  path: string;
  major: number;
}

/** NaN where it does not run, or is another program. */
async function majorVersion(path: string): Promise<number> {
  const answer = await promisify(execFile)(path, ['--version'], { timeout: 10_000 }).catch(() => undefined);
  return Number(/^pg_dump \(.+?\) (\d+)/.exec(answer?.stdout ?? '')?.[1]);
}

/**
 * pg_dump reads no server that is newer than itself, and its SQL is only promised to suit servers at least as new as
 * itself. So the oldest one that can read the server suits the most destinations.
 */
export async function findPgDump(serverMajor: number, named = namedPgDump(process.env)): Promise<PgDump> {
  const paths = named ? [named] : installedFolders().map((folder) => join(folder, 'pg_dump'));
  const found: PgDump[] = [];
  for (const path of paths.filter((candidate) => candidate === named || existsSync(candidate))) {
    const major = await majorVersion(path);
    if (major === serverMajor) return { path, major };
    if (!Number.isNaN(major)) found.push({ path, major });
  }
  const fitting = found.sort((a, b) => a.major - b.major).find(({ major }) => major > serverMajor);
  if (fitting) return fitting;

  const hint = named
    ? `Set TAILRACE_PG_DUMP to the path of pg_dump ${serverMajor} or later, or unset it, and start Tailrace again.`
    : `Install the Postgres ${serverMajor} client programs wherever Tailrace runs. On Debian and Ubuntu, the package is postgresql-client-${serverMajor}.`;
  const newest = found.at(-1);
  if (newest) {
    const summary = `pg_dump ${newest.major} is too old to read Postgres ${serverMajor}.`;
    throw new DiagnosedError({ code: 'pg_dump_too_old', summary, detail: `It is ${newest.path}.`, hint });
  }
  const summary = named
    ? 'TAILRACE_PG_DUMP does not name a pg_dump that runs.'
    : 'A move takes the schema with pg_dump, which is not installed where Tailrace runs.';
  throw new DiagnosedError({ code: 'pg_dump_missing', summary, hint });
}
