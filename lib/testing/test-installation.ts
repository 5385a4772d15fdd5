import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, inject, onTestFinished } from 'vitest';
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { createPipeline } from '@/lib/control/pipelines/create-pipeline';
import { startPipeline } from '@/lib/control/pipelines/lifecycle';
import { readPipeline } from '@/lib/control/pipelines/read-pipelines';
import { createSource } from '@/lib/control/sources/manage-sources';
import { provideConfig } from '@/lib/host/config';
import type { CreatePipelineRequest } from '@/lib/model/api/requests';
import type { Pipeline } from '@/lib/model/pipelines/api';
import { startRunner } from '@/lib/runner/runner';
import { openStore, type Store } from '@/lib/store/store';
import { asTester } from './actors';
import { eventually } from './eventually';
import { scratchDir } from './scratch';
import { newDestinationDatabase, newSourceDatabase } from './shared-servers';
import type { TestDatabase } from './test-database';

const ROOT = join(import.meta.dirname, '../..');
export const STORE_OPTIONS = { secretKey: 'a key for tests only', migrationsFolder: join(ROOT, 'drizzle') };
export const ORDERS = { schema: 'public', name: 'orders' };
export const USERS = { schema: 'public', name: 'users' };

export function pipelineProcessPath(): string {
  return inject('bundles').pipelineProcess;
}

/** The pipeline's live processes, found by the ID among their arguments. */
export function processesOf(pipelineId: string): number[] {
  const lines = execFileSync('ps', ['-eww', '-o', 'pid=,args='], { encoding: 'utf8' }).split('\n');
  return lines.filter((line) => line.endsWith(`js ${pipelineId}`)).map((line) => parseInt(line));
}

export interface Ends {
  from: TestDatabase;
  to: TestDatabase;
}

/** A source with two small tables in the publication `p`, and an empty destination. */
export async function newShop(ends: Partial<Ends> = {}): Promise<Ends> {
  const [from, to] = await Promise.all([ends.from ?? newSourceDatabase(), ends.to ?? newDestinationDatabase()]);
  await from.query(`
    create table orders (id int primary key, total int, note text);
    insert into orders select n, n from generate_series(1, 100) n;
    create table users (id int primary key, name text);
    insert into users select n, 'user ' || n from generate_series(1, 100) n;
    create publication p for table orders, users`);
  return { from, to };
}

export function slotsOf(from: TestDatabase): Promise<string[]> {
  return from.value(
    'select array(select slot_name::text from pg_replication_slots where database = current_database())',
  );
}

/** A state store of the test's own, driven through the use cases. It and its runners end with the test. */
export class TestInstallation {
  private constructor(
    readonly store: Store,
    readonly database: TestDatabase,
  ) {}

  static async open(database?: TestDatabase): Promise<TestInstallation> {
    database ??= await newDestinationDatabase();
    const store = await openStore({ ...STORE_OPTIONS, databaseUrl: database.url, dataDir: scratchDir() });
    provideConfig({ ...STORE_OPTIONS, databaseUrl: database.url, dataDir: '', publicUrl: 'http://127.0.0.1:3000' });
    onTestFinished(async () => {
      closeLiveReadings(store);
      await store.close();
    });
    return new TestInstallation(store, database);
  }

  async startRunner(processPath?: string): Promise<{ stop(): Promise<void> }> {
    const runner = await startRunner({
      store: this.store,
      pipelineProcessPath: processPath ?? pipelineProcessPath(),
    });
    onTestFinished(() => runner.stop());
    return runner;
  }

  async request({ from, to }: Ends, more: Partial<CreatePipelineRequest> = {}): Promise<CreatePipelineRequest> {
    const name = randomBytes(4).toString('hex');
    const sourceId = more.sourceId ?? (await createSource(this.store, { name, connectionString: from.url })).id;
    return { name, sourceId, publication: 'p', destination: { type: 'postgres', connectionString: to.url }, ...more };
  }

  async addPipeline(ends: Ends, more: Partial<CreatePipelineRequest> = {}): Promise<Pipeline> {
    const request = await this.request(ends, more);
    return asTester(this.store, () => createPipeline(this.store, request));
  }

  async addLivePipeline(ends: Ends, more: Partial<CreatePipelineRequest> = {}): Promise<Pipeline> {
    const { id } = await this.addPipeline(ends, more);
    await asTester(this.store, () => startPipeline(this.store, id));
    return this.untilLive(id);
  }

  until(id: string, expected: object): Promise<Pipeline> {
    return eventually(async () => {
      const pipeline = await readPipeline(this.store, id);
      expect(pipeline).toMatchObject(expected);
      return pipeline;
    });
  }

  untilLive(id: string): Promise<Pipeline> {
    return this.until(id, {
      state: 'running',
      slot: { connected: true },
      tables: [{ state: 'live' }, { state: 'live' }],
    });
  }
}
