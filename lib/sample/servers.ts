import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type pg from 'pg';
import { keptSecret } from '@/lib/host/data-folder';
import type { FileLock } from '@/lib/host/file-lock';
import { freePort, isPortFree } from '@/lib/host/free-port';
import type { LocalServer } from '@/lib/host/postgres/local-server';
import { SAMPLE_ROLE } from '@/lib/model/sample/address';
import type { ConnectionSettings } from '@/lib/model/sources/connection';
import { withConnection } from '@/lib/postgres/connection/connection';
import type { Side } from '@/lib/postgres/connection/diagnose';
import { quoteLiteral } from '@/lib/postgres/identifiers';
import { BatchConsumer } from './batch-consumer';
import { allServers, localServer, PASSWORD_FILE, SETTINGS, SIDES, waitForLock } from './files';
import { CREATE_SHOP, PUBLICATION } from './shop-sql';
import { SlowLink } from './slow-link';
import { hasStandbySlot, renewStandbySlot, standbyServer } from './standby';

export type Ports = Record<Side, number>;

const DATABASES = { source: 'shop', destination: 'warehouse' };
const ROLE_ATTRIBUTES = { source: 'replication in role pg_monitor', destination: '' };
const LINK_BYTES_PER_SECOND = 2 * 1024 ** 2;

async function keptOrFreePort(port: number | undefined): Promise<number> {
  return port !== undefined && (await isPortFree(port)) ? port : freePort();
}

/** The shop's server and its standby, the warehouse's, and the link between the pipeline and the warehouse. */
export class SampleServers {
  /** Keeps to the ports that the pipeline knows, unless something else has taken them. Starts nothing yet. */
  static async claim(dataDir: string, known: Partial<Ports>, signal: AbortSignal): Promise<SampleServers> {
    const lock = await waitForLock(dataDir, signal);
    try {
      await Promise.all(allServers(dataDir).map((server) => server.stop()));
      const ports = { source: await keptOrFreePort(known.source), destination: await freePort() };
      const link = new SlowLink(await keptOrFreePort(known.destination), ports.destination, LINK_BYTES_PER_SECOND);
      return new SampleServers(dataDir, ports, link, lock, signal);
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  private readonly password: string;
  private readonly servers: Record<Side, LocalServer>;
  /** Null where Postgres came without pg_basebackup. */
  private standby: LocalServer | null | undefined;
  private readonly batchConsumer = new BatchConsumer();

  private constructor(
    private readonly dataDir: string,
    private readonly ports: Ports,
    readonly link: SlowLink,
    private readonly lock: FileLock,
    private readonly signal: AbortSignal,
  ) {
    this.password = keptSecret(dataDir, PASSWORD_FILE);
    this.servers = {
      source: localServer(dataDir, 'source', this.password),
      destination: localServer(dataDir, 'destination', this.password),
    };
  }

  /** Starts those that are not running. */
  async start(): Promise<void> {
    const starts = SIDES.filter((side) => !this.servers[side].running).map((side) => this.startSide(side));
    await Promise.allSettled(starts);
    await Promise.all(starts);
  }

  async stop(): Promise<void> {
    this.link.cut();
    await Promise.all(
      [...Object.values(this.servers), ...(this.standby ? [this.standby] : [])].map((server) => server.stop()),
    ).finally(() => this.lock.release());
  }

  async fillShop(): Promise<void> {
    await this.asSuperuser('source', async (client) => {
      const { rowCount } = await client.query('select from pg_publication where pubname = $1', [PUBLICATION]);
      if (rowCount === 0) await client.query(`set role ${SAMPLE_ROLE}; ${CREATE_SHOP}`);
      await this.batchConsumer.tend(client, { create: true });
    });
  }

  /** Keeps the shop's other consumers going. A standby that has lost its place is made anew. */
  async tendConsumers(): Promise<void> {
    await this.asSuperuser('source', (source) => this.batchConsumer.tend(source, { create: false }));
    if (this.standby === undefined) this.standby = this.defineStandby();
    const { standby } = this;
    if (!standby) return;
    if (!standby.exists || !(await this.asSuperuser('source', hasStandbySlot))) {
      await standby.destroy();
      await this.asSuperuser('source', renewStandbySlot);
    }
    if (!standby.running) await standby.start(await freePort());
  }

  /** What the pipeline connects with: no superuser, and the destination through the link. */
  pipelineConnection(side: Side): ConnectionSettings {
    return {
      ...this.superuserConnection(side),
      user: SAMPLE_ROLE,
      ...(side === 'destination' && { port: this.link.port }),
    };
  }

  superuserConnection(side: Side): ConnectionSettings {
    const { password, ports } = this;
    return {
      host: '127.0.0.1',
      port: ports[side],
      database: DATABASES[side],
      user: 'postgres',
      password,
      sslMode: 'disable',
    };
  }

  asSuperuser<Result>(
    side: Side,
    work: (client: pg.Client) => Promise<Result>,
    database = DATABASES[side],
  ): Promise<Result> {
    const session = { search_path: 'public', lock_timeout: '3s' };
    const options = { applicationName: 'tailrace sample', session, signal: this.signal };
    return withConnection({ ...this.superuserConnection(side), database }, options, work);
  }

  private defineStandby(): LocalServer | null {
    const { binDir } = this.servers.source;
    if (!existsSync(join(binDir, 'pg_basebackup'))) return null;
    const standbyOf = { port: this.ports.source };
    return standbyServer(this.dataDir, { binDir, standbyOf, password: this.password, settings: SETTINGS.source });
  }

  private async startSide(side: Side): Promise<void> {
    await this.servers[side].start(this.ports[side]);
    const prepare = async (client: pg.Client): Promise<void> => {
      // In case a kill came in the middle of losing the slot.
      await client.query('alter system reset max_slot_wal_keep_size');
      await client.query('select pg_reload_conf()');
      const { rowCount } = await client.query('select from pg_database where datname = $1', [DATABASES[side]]);
      if (rowCount !== 0) return;
      await client.query(`drop role if exists ${SAMPLE_ROLE};
        create role ${SAMPLE_ROLE} login password ${quoteLiteral(this.password)} ${ROLE_ATTRIBUTES[side]}`);
      await client.query(`create database ${DATABASES[side]} owner ${SAMPLE_ROLE}`);
    };
    await this.asSuperuser(side, prepare, 'postgres');
  }
}
