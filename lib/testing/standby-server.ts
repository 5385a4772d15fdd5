import { join } from 'node:path';
import { freePort } from '@/lib/host/free-port';
import { LocalServer } from '@/lib/host/postgres/local-server';
import type { TestServer } from './postgres-server';
import { removeScratchDir, scratchDir } from './scratch';
import { TEST_PASSWORD, TestDatabase } from './test-database';

/** A standby refuses to start with less of these than its primary. */
const LIMITS_SQL = `select json_object_agg(name, setting) from pg_settings where name in ('max_connections', 'max_wal_senders')`;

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
    superuser: 'postgres',
    password: TEST_PASSWORD,
    settings: { ...limits, shared_buffers: '16MB', fsync: 'off', cluster_name: name, ...settings },
    standbyOf: primary,
    disposable: true,
  });
  const port = await freePort();
  await server.start(port);
  return {
    admin: new TestDatabase(port),
    start: () => server.start(port),
    stop: () => server.stop(),
    destroy: () => server.destroy().then(() => removeScratchDir(root)),
  };
}
