import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSource } from '@/lib/control/create-source';
import { closeLiveReadings } from '@/lib/control/live-readings';
import { createPipeline } from '@/lib/control/create-pipeline';
import { startProxy } from '@/lib/testing/tcp-proxy';
import { TestDatabase } from '@/lib/testing/test-database';
import type { Servers } from '../measure';
import { newSource, TENTH, withFleet, type Fleet } from './fleet';

const REFRESH_MS = 2000;
const WATCH_MS = 8000;
const POLLED = ['pipelines', 'attention', 'sources', 'replication', 'sample'].map((name) => `/api/v1/${name}`);

/** Asks as the list page does in an open browser, and gives the time of every answer. */
async function browse(fleet: Fleet, forMs: number): Promise<number[]> {
  const [timesMs, untilMs] = [[], performance.now() + forMs];
  await Promise.all(
    POLLED.map(async (path) => {
      for (; performance.now() < untilMs; await sleep(REFRESH_MS)) timesMs.push(await fleet.timeMs(path));
    }),
  );
  return timesMs;
}

async function countQueries(fleet: Fleet, browsers: number): Promise<number> {
  const log = join(fleet.sourceServer.dataDir, '../postgres.log');
  const logged = () => readFileSync(log, 'utf8').match(/LOG: +(statement|execute)/g)?.length ?? 0;
  const open = Array.from({ length: browsers }, (_, index) =>
    sleep((index * REFRESH_MS) / browsers).then(() => browse(fleet, WATCH_MS + REFRESH_MS)),
  );
  await sleep(REFRESH_MS);
  const before = logged();
  await sleep(WATCH_MS);
  const count = logged() - before;
  await Promise.all(open);
  return count;
}

/** By the source's own log, and so with the sampler's queries. */
export function manyViewers(servers: Servers): Promise<string> {
  return withFleet(servers, TENTH, async (fleet) => {
    const [source] = fleet.sources;
    await source.query(`alter database ${source.name} set log_statement = 'all'`);
    // The setting reaches only new connections.
    await source.query(`select pg_terminate_backend(pid) from pg_stat_activity
                        where datname = current_database() and application_name = 'tailrace monitor'`);
    await fleet.timeMs('/database/replication');
    const [one, fifty] = [await countQueries(fleet, 1), await countQueries(fleet, 50)];
    return `Queries on the source in ${WATCH_MS / 1000} s: ${fifty} with 50 browsers, against ${one} with one`;
  });
}

export function silentSource(servers: Servers): Promise<string> {
  return withFleet(servers, TENTH, async (fleet) => {
    const [source, proxy] = [await newSource(fleet.sourceServer), await startProxy(fleet.sourceServer.port)];
    const connectionString = new TestDatabase(proxy.port, source.name).url;
    const { id: sourceId } = await createSource(fleet.store, { name: 'Far away', connectionString });
    const destination = { type: 'postgres', connectionString: source.url, schemaPrefix: 'copy_' } as const;
    await createPipeline(fleet.store, 'admin', { name: 'Far away', sourceId, publication: 'p', destination });
    closeLiveReadings(fleet.store);
    const slowestMs = async () => Math.max(...(await browse(fleet, WATCH_MS)));
    await browse(fleet, REFRESH_MS);
    const healthy = await slowestMs();
    proxy.fallSilent();
    const silent = await slowestMs();
    proxy.close();
    return `The list's slowest answer as a source falls silent: ${(silent / healthy).toFixed(2)}x (${silent.toFixed(0)} ms against ${healthy.toFixed(0)} ms)`;
  });
}
