import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { createPipeline } from '@/lib/control/pipelines/create-pipeline';
import { startPipeline } from '@/lib/control/pipelines/lifecycle';
import { createSource } from '@/lib/control/sources/manage-sources';
import { freePort } from '@/lib/host/free-port';
import { signalProcess } from '@/lib/host/postgres/pid-file';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { Loop } from '@/lib/runner/loop';
import { Outbox } from '@/lib/runner/outbox';
import { Sampler } from '@/lib/runner/sampler';
import { writeReportBatch } from '@/lib/store/pipelines/reports';
import { claimPipeline } from '@/lib/store/pipelines/work';
import { openStore, type Store } from '@/lib/store/store';
import { startPostgresServer, type TestServer } from '@/lib/testing/postgres-server';
import { failure, report, tableReport } from '@/lib/testing/reports';
import { scratchDir } from '@/lib/testing/scratch';
import { CHECKOUT, TailraceProcess } from '@/lib/testing/tailrace-process';
import type { TestDatabase } from '@/lib/testing/test-database';
import type { Servers } from '../measure';
import { generateHistory } from './generated-history';

export const FULL = { sources: 10, tables: 5000, days: 30 };
export const TENTH = { sources: 1, tables: 500, days: 3 };
const PIPELINES_PER_SOURCE = 5;
const USUAL_TABLES = 20;
const [SECRET_KEY, TOKEN] = ['benchmark-key-0123456789', 'benchmark-token-0123456789'];

export async function newStore({ destination }: Servers) {
  const database = await destination.newDatabase();
  const options = { databaseUrl: database.url, secretKey: SECRET_KEY, dataDir: scratchDir() };
  return { database, store: await openStore({ ...options, migrationsFolder: join(CHECKOUT, 'drizzle') }) };
}

export async function newSource(server: TestServer): Promise<TestDatabase> {
  const database = await server.newDatabase();
  await database.query('create table orders (id int primary key); create publication p for table orders');
  return database;
}

/** Reports generated tables as a pipeline's process would, one in 250 of them failed. */
export async function claimAndReport(store: Store, id: string, tableCount: number): Promise<Outbox> {
  await startPipeline(store, id);
  const { epoch } = (await claimPipeline(store, id, null)).assignment;
  const status = { state: 'running', hasProcess: true, failure: null, incidentCount: 0, stream: null } as const;
  const outbox = new Outbox(epoch, status, (batch) => writeReportBatch(store, id, batch));
  const tables = Array.from({ length: tableCount }, (_, index) => {
    const oid = index + 1;
    const applied = { inserts: oid * 31, updates: oid * 7, applyCount: oid, lastCommitAt: new Date().toISOString() };
    const failed = oid % 250 === 0 && { state: 'error' as const, failure: failure('The destination rejected a row.') };
    return tableReport(oid, { name: `tenant_${oid}_orders`, sizeBytes: oid * 8192, ...applied, ...failed });
  });
  outbox.addProgress(report({ tables, publishedOids: tables.map(({ oid }) => oid) }));
  await outbox.flush();
  return outbox;
}

async function consumeSlot(source: TestDatabase, slot: string) {
  await source.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [slot]);
  const options = ['--option=proto_version=1', '--option=publication_names=p', '--fsync-interval=1'];
  return spawn('pg_recvlogical', ['-d', source.url, '-S', slot, '--start', '--no-loop', '--file=-', ...options], {
    stdio: 'ignore',
  });
}

/** It has a process group of its own, which an interrupted benchmark would leave running. */
export function endOnExit({ pid, exitCode }: TailraceProcess): void {
  const end = () => signalProcess(-pid, 'SIGKILL');
  process.once('exit', end);
  void exitCode.then(() => process.off('exit', end));
}

async function startWeb({ databaseUrl, dataDir }: Store) {
  const port = await freePort();
  const process = await new TailraceProcess(['web'], {
    PORT: port,
    TAILRACE_DATABASE_URL: databaseUrl,
    TAILRACE_DATA_DIR: dataDir,
    TAILRACE_SECRET_KEY: SECRET_KEY,
    TAILRACE_TOKEN: TOKEN,
  }).ready();
  endOnExit(process);
  const origin = `http://127.0.0.1:${port}`;
  const signInUrl = `${origin}/login?token=${TOKEN}`;
  const cookie = (await fetch(signInUrl, { redirect: 'manual' })).headers.getSetCookie()[0].split(';')[0];

  /** Until the last byte of the answer. */
  async function timeMs(path: string): Promise<number> {
    const startedAtMs = performance.now();
    const response = await fetch(origin + path, { headers: { cookie }, redirect: 'manual' });
    await response.arrayBuffer();
    if (response.status !== 200) throw new Error(`${path} answered ${response.status}.`);
    return performance.now() - startedAtMs;
  }
  return { process, origin, signInUrl, timeMs };
}

/**
 * A real dashboard, state store, sources, slots and samplers. Fifty pipeline processes would take the machine from the
 * thing being measured, so `pg_recvlogical` reads each slot, and this process sends the reports.
 */
export async function startFleet(servers: Servers, size: typeof FULL) {
  // A server of its own, or another fleet's slots would be listed too.
  const sourceServer = await startPostgresServer();
  const { store, database } = await newStore(servers);
  const warehouse = await servers.destination.newDatabase();
  const [sources, pipelineIds, consumers, loops] = [[], [], [], []];
  while (sources.length < size.sources) {
    const source = await newSource(sourceServer);
    const name = `Region ${sources.push(source)}`;
    const { id: sourceId } = await createSource(store, { name, connectionString: source.url });
    for (let count = 0; count < PIPELINES_PER_SOURCE; count++) {
      const number = pipelineIds.length + 1;
      const destination = { type: 'postgres', connectionString: warehouse.url, schemaPrefix: `p${number}_` } as const;
      const request = { name: `Pipeline ${number}`, sourceId, publication: 'p', destination };
      const { id } = await createPipeline(store, request);
      pipelineIds.push(id);
      consumers.push(await consumeSlot(source, mainSlotName(id)));
      const outbox = await claimAndReport(store, id, number === 1 ? size.tables : USUAL_TABLES);
      loops.push(
        new Loop('Reports cannot be stored.', () => {
          // Without a sign of life there is no heartbeat, and the pages would be those of a pipeline in state Unknown.
          outbox.setStatus(outbox.status);
          return outbox.flush().then(() => 1000);
        }),
      );
    }
  }
  closeLiveReadings(store);
  await generateHistory(database, size.days);
  const sourceIds = await database.value<string[]>('select array_agg(id) from tailrace.sources');
  const samplers = sourceIds.map((id) => new Sampler(store, id, () => true));
  const web = await startWeb(store);
  return {
    ...web,
    store,
    samplers,
    sourceServer,
    sources: sources as TestDatabase[],
    /** The one with many tables. */
    pipelineId: pipelineIds[0] as string,
    async stop() {
      await Promise.all([web.process.kill(), ...[...loops, ...samplers].map((loop) => loop.stop())]);
      for (const consumer of consumers) consumer.kill('SIGKILL');
      closeLiveReadings(store);
      await store.close();

      await Promise.all([sourceServer.destroy(), warehouse.drop(), database.drop()]);
    },
  };
}

export type Fleet = Awaited<ReturnType<typeof startFleet>>;

export async function withFleet<Result>(servers: Servers, size: typeof FULL, use: (fleet: Fleet) => Promise<Result>) {
  const fleet = await startFleet(servers, size);
  return use(fleet).finally(fleet.stop);
}
