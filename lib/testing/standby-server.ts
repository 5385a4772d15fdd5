import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { freePort } from '@/lib/host/free-port';
import { LocalServer } from '@/lib/host/postgres/local-server';
import { markAsStandby } from '@/lib/host/postgres/standby-files';
import type { TestServer } from './postgres-server';
import { removeScratchDir, scratchDir } from './scratch';
import { TEST_PASSWORD, TestDatabase } from './test-database';

/** A standby refuses to start with less of these than its primary. */
const LIMITS_SQL = `select json_object_agg(name, setting) from pg_settings where name in ('max_connections', 'max_wal_senders')`;

/** By Postgres's own functions, because the builds from npm come without `pg_basebackup`. */
async function takeBaseBackup(primary: TestServer, dataDir: string): Promise<void> {
  const client = await primary.admin.connect();
  try {
    const { rows } = await client.query(`select to_regproc('pg_backup_start') is null as old`);
    const [start, stop] = rows[0].old
      ? [`pg_start_backup('test', true, false)`, 'pg_stop_backup(false, false)']
      : [`pg_backup_start('test', true)`, 'pg_backup_stop(false)'];
    await client.query(`select ${start}`);
    mkdirSync(dirname(dataDir));
    // It complains of files that vanish meanwhile, which recovery allows for.
    spawnSync('cp', ['-R', primary.dataDir, dataDir]);
    const stopped = await client.query(`select labelfile from ${stop}`);
    writeFileSync(join(dataDir, 'backup_label'), stopped.rows[0].labelfile);
  } finally {
    await client.end();
  }
  for (const name of ['postmaster.pid', 'pg_replslot']) rmSync(join(dataDir, name), { recursive: true });
  mkdirSync(join(dataDir, 'pg_replslot'));
  markAsStandby(dataDir, TEST_PASSWORD);
}

/** A physical standby of a test's server, under the given application name. */
export async function startStandby(
  primary: TestServer,
  name: string,
  settings: Record<string, string> = {},
): Promise<Pick<TestServer, 'admin' | 'start' | 'stop' | 'destroy'>> {
  const root = scratchDir();
  const limits = await primary.admin.value<Record<string, string>>(LIMITS_SQL);
  const server = new LocalServer({
    dir: join(root, 'standby'),
    unpackDir: process.env.TEST_SCRATCH_DIR,
    binDir: process.env.TEST_POSTGRES_BIN,
    superuser: 'postgres',
    password: TEST_PASSWORD,
    settings: { ...limits, shared_buffers: '16MB', fsync: 'off', cluster_name: name, ...settings },
    standbyOf: primary,
  });
  await takeBaseBackup(primary, server.dataDir);
  const port = await freePort();
  await server.start(port);
  return {
    admin: new TestDatabase(port),
    start: () => server.start(port),
    stop: () => server.stop(),
    destroy: () => server.destroy().then(() => removeScratchDir(root)),
  };
}
