import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { freePort } from '@/lib/host/free-port';
import { postgresOwner } from '@/lib/host/postgres/owner';
import { eventually } from './eventually';
import { scratchDir } from './scratch';
import { TEST_PASSWORD, TestDatabase } from './test-database';

/** Undefined where it is not installed. Debian puts it in a folder that only root has on its PATH. */
export const PGBOUNCER = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
  .map((folder) => join(folder, 'pgbouncer'))
  .find((path) => existsSync(path));

/** A PgBouncer in front of one database, which it offers under the name of each pooling mode. */
export async function startPgBouncer(target: TestDatabase) {
  const [dir, port] = [scratchDir(), await freePort()];
  const server = `host=127.0.0.1 port=${target.port} dbname=${target.name}`;
  writeFileSync(join(dir, 'users.txt'), `"postgres" "${TEST_PASSWORD}"\n`, { mode: 0o644 });
  const config = [
    '[databases]',
    ...['session', 'transaction'].map((mode) => `${mode} = ${server} pool_mode=${mode}`),
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = scram-sha-256',
    `auth_file = ${join(dir, 'users.txt')}`,
  ];
  writeFileSync(join(dir, 'pgbouncer.ini'), `${config.join('\n')}\n`, { mode: 0o644 });
  const owner = postgresOwner();
  const child = spawn(PGBOUNCER ?? 'pgbouncer', [join(dir, 'pgbouncer.ini')], {
    uid: owner?.uid,
    gid: owner?.gid,
    cwd: '/',
    stdio: 'ignore',
  });
  const exited = once(child, 'exit');
  const stop = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  const [session, transaction] = [new TestDatabase(port, 'session'), new TestDatabase(port, 'transaction')];
  await eventually(() => session.query('select')).catch(async (error) => {
    await stop();
    throw error;
  });
  return { session, transaction, stop };
}
