import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '@/lib/host/free-port';
import { unpackBundledPostgres } from '@/lib/host/postgres/bundled';
import { LocalServer } from '@/lib/host/postgres/local-server';
import { scratchDir } from './scratch';
import { fillFromTemplate } from './server-template';
import { TEST_PASSWORD, TEST_VERIFIER, TestDatabase } from './test-database';

const TEST_SETTINGS = {
  wal_level: 'logical',
  max_connections: 300,
  max_replication_slots: 200,
  max_wal_senders: 60,
  shared_buffers: '64MB',
  fsync: 'off',
  log_min_messages: 'warning',
  log_min_error_statement: 'error',
};

export interface TestServerOptions {
  settings?: Record<string, string | number>;
  walSegmentMb?: number;
  /** For a test of one version's behaviour. */
  binDir?: string;
}

export interface TestServer {
  port: number;
  dataDir: string;
  binDir: string;
  /** What its configuration file gets at the next start. */
  settings: Record<string, string | number>;
  /** The database `postgres`, as the superuser. */
  admin: TestDatabase;
  newDatabase: (clause?: string) => Promise<TestDatabase>;
  /** Starts it again, on the same port. */
  start: () => Promise<void>;
  stop: () => Promise<void>;
  /** Stops it with no checkpoint and no goodbye. */
  crash: () => Promise<void>;
  destroy: () => Promise<void>;
}

let bundledBinDir: string | undefined;

/** The `binDir` of the Postgres 18 that comes with the project, whatever is installed. */
export function postgres18(): string {
  bundledBinDir ??= unpackBundledPostgres(scratchDir(), (major) => major === 18);
  if (!bundledBinDir) throw new Error('No Postgres 18 is bundled for this platform.');
  return bundledBinDir;
}

/** A server that has a folder and a port, and has not been started. */
export async function newPostgresServer({ settings, binDir, walSegmentMb }: TestServerOptions): Promise<TestServer> {
  const root = scratchDir();
  const allSettings = { ...TEST_SETTINGS, ...settings };
  const server = new LocalServer({
    dir: join(root, 'server'),
    unpackDir: process.env.TEST_SCRATCH_DIR,
    binDir: binDir ?? process.env.TEST_POSTGRES_BIN,
    superuser: 'postgres',
    password: TEST_PASSWORD,
    settings: allSettings,
    walSegmentMb,
    disposable: true,
  });
  const port = await freePort();
  const admin = new TestDatabase(port);
  return {
    port,
    dataDir: server.dataDir,
    get binDir() {
      return server.binDir;
    },
    settings: allSettings,
    admin,
    newDatabase: (clause) => admin.newDatabase(clause),
    start: () => server.start(port),
    stop: () => server.stop(),
    crash: () => server.stop('immediate'),
    destroy: async () => {
      await server.destroy();
      rmSync(root, { recursive: true, force: true });
    },
  };
}

/** A server of the test's own, for stopping or reconfiguring. Other tests use `shared-servers`, which is quicker. */
export async function startPostgresServer(options: TestServerOptions = {}): Promise<TestServer> {
  const server = await newPostgresServer(options);
  const { binDir, walSegmentMb } = options;
  await fillFromTemplate(server, `${walSegmentMb} ${TEST_PASSWORD}`, () => newPostgresServer({ binDir, walSegmentMb }));
  await server.start();
  await server.admin.query(`alter role postgres password '${TEST_VERIFIER}'`);
  return server;
}
