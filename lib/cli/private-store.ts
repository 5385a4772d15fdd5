import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { keptSecret } from '@/lib/host/data-folder';
import { freePort } from '@/lib/host/free-port';
import { logger } from '@/lib/host/logger';
import { LocalServer } from '@/lib/host/postgres/local-server';
import { readPidFile } from '@/lib/host/postgres/pid-file';
import type { Lifetime } from './lifetime';

const USER = 'tailrace';
const RESTART_DELAY_MS = 1000;
const SETTINGS = {
  shared_buffers: '32MB',
  wal_level: 'minimal',
  max_wal_senders: 0,
  max_logical_replication_workers: 0,
  min_wal_size: '16MB',
  max_wal_size: '128MB',
  checkpoint_timeout: '15min',
};

/** The state store in the data folder. Only the holder of the folder's claim may start it. */
export class PrivateStore {
  static folderIn(dataDir: string): string {
    return join(dataDir, 'state-store');
  }

  /** Where `tailrace upgrade-store` fills the next one. */
  static successorIn(dataDir: string): string {
    return join(dataDir, 'state-store-next');
  }

  /** The old store is moved away only once its successor is whole, so this also finishes an interrupted upgrade. */
  static promoteSuccessor(dataDir: string): void {
    const [successor, folder] = [PrivateStore.successorIn(dataDir), PrivateStore.folderIn(dataDir)];
    if (existsSync(successor) && !existsSync(folder)) renameSync(successor, folder);
  }

  readonly server: LocalServer;
  private readonly password: string;

  constructor(
    dataDir: string,
    { dir = PrivateStore.folderIn(dataDir), binDir }: { dir?: string; binDir?: string } = {},
  ) {
    this.password = keptSecret(dataDir, 'store-password');
    this.server = new LocalServer({
      dir,
      binDir,
      superuser: USER,
      password: this.password,
      settings: SETTINGS,
      walSegmentMb: 4,
    });
  }

  /** Undefined unless it takes connections. */
  runningUrl(): string | undefined {
    const pidFile = readPidFile(this.server.dataDir);
    return pidFile?.ready ? this.url(pidFile.port) : undefined;
  }

  /** Keeps it running until the lifetime ends, and gives its URL. */
  async start(lifetime: Lifetime): Promise<string> {
    const port = await freePort();
    const started = this.server.start(port);
    const kept = started.then(
      () => this.restartAfterCrashes(port, lifetime),
      () => undefined,
    );
    lifetime.defer(async () => {
      await kept;
      await this.server.stop();
    });
    await started;
    return this.url(port);
  }

  private url(port: number): string {
    return `postgres://${USER}:${encodeURIComponent(this.password)}@127.0.0.1:${port}/postgres?sslmode=disable`;
  }

  private async restartAfterCrashes(port: number, lifetime: Lifetime): Promise<void> {
    for (;;) {
      await Promise.race([this.server.exited(), lifetime.stopRequested]);
      // Also lets a signal that was sent to every process at once arrive here.
      await sleep(RESTART_DELAY_MS, undefined, { signal: lifetime.signal }).catch(() => undefined);
      if (lifetime.signal.aborted) return;
      logger.warn('The state store has stopped, and is being started again');
      await this.server.start(port).catch((err: unknown) => logger.error({ err }, 'The state store did not start'));
    }
  }
}
