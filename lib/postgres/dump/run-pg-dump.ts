import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type pg from 'pg';
import { findPgDump } from '@/lib/host/postgres/find-pg-dump';
import type { ConnectionSettings } from '@/lib/model/sources/connection';
import { withConnection } from '../connection/connection';
import { diagnose } from '../connection/diagnose';
import { locate } from '../connection/locate';
import { explainFailedDump } from './explain-failed-dump';
import { libpqEnvironment } from './libpq-environment';

export interface DumpOptions {
  /** The server's `server_version_num`. */
  serverVersion: number;
  /** An exported snapshot, whose transaction stays open until the dump is done. */
  snapshot?: string;
  applicationName: string;
  signal?: AbortSignal;
  lockWaitMs?: number;
}

const LOCK_WAIT_MS = 5000;

const ARGUMENTS = [
  '--format=custom',
  '--schema-only',
  '--encoding=UTF8',
  '--no-publications',
  '--no-subscriptions',
  '--exclude-schema=_tailrace',
  '--no-password',
];

// The constants in defaults and checks are printed under these settings, and Tailrace's sessions have to read them
// back. Poolers refuse startup options, so only the settings that would make a difference are sent.
const PRINTING_OPTIONS_SQL = `
  select format('-c %s=%s', name, replace(setting, ' ', '\\ ')) as option from pg_settings
  where name in ('lc_monetary', 'bytea_output', 'standard_conforming_strings', 'quote_all_identifiers')
    and setting <> reset_val and reset_val !~ '^(C|POSIX|en_US)(\\.|$)'`;

async function run(program: string, host: ConnectionSettings, client: pg.Client, dump: DumpOptions): Promise<Buffer> {
  const { snapshot, applicationName, signal, lockWaitMs = LOCK_WAIT_MS } = dump;
  const { rows } = await client.query<{ option: string }>(PRINTING_OPTIONS_SQL);
  const options = [host.options, ...rows.map(({ option }) => option)].filter(Boolean).join(' ') || undefined;
  const args = [...ARGUMENTS, `--lock-wait-timeout=${lockWaitMs}`, ...(snapshot ? [`--snapshot=${snapshot}`] : [])];
  const emptyDir = await mkdtemp(join(tmpdir(), 'tailrace-dump-'));
  try {
    const env = await libpqEnvironment({ ...host, options }, applicationName, emptyDir);
    return (await promisify(execFile)(program, args, { env, signal, encoding: 'buffer', maxBuffer: Infinity })).stdout;
  } catch (error) {
    signal?.throwIfAborted();
    const { stderr, message } = error as Error & { stderr?: Buffer };
    throw await explainFailedDump(client, stderr?.length ? stderr.toString() : message);
  } finally {
    await rm(emptyDir, { recursive: true, force: true });
  }
}

/** The database's schema, as an archive in pg_dump's custom format. Unless it is aborted, it throws a DiagnosedError. */
export async function dumpSchema(connection: ConnectionSettings, options: DumpOptions): Promise<Buffer> {
  const { serverVersion, applicationName, signal } = options;
  const { path } = await findPgDump(Math.floor(serverVersion / 10_000));
  try {
    // libpq would take the first of several hosts that answers, which may be a standby or a former primary.
    const host = await locate(connection, { applicationName, signal });
    return await withConnection(host, { applicationName, signal }, (client) => run(path, host, client, options));
  } catch (error) {
    signal?.throwIfAborted();
    throw diagnose(error, 'source');
  }
}
