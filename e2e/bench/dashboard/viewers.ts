import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { createPipeline } from '@/lib/control/pipelines/create-pipeline';
import { createSource } from '@/lib/control/sources/manage-sources';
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

/** By the source's own log, from its first query to its last, so that the edges of the time watched do not count. */
async function queriesPerSecond(fleet: Fleet, browsers: number): Promise<number> {
  const log = join(fleet.sourceServer.dataDir, '../postgres.log');
  const loggedAtMs = () =>
    [...readFileSync(log, 'utf8').matchAll(/^(\S+ \S+ UTC) .*LOG: +(statement|execute)/gm)].map(([, at]) =>
      Date.parse(at),
    );
  const open = Array.from({ length: browsers }, (_, index) =>
    sleep((index * REFRESH_MS) / browsers).then(() => browse(fleet, WATCH_MS + REFRESH_MS)),
  );
  await sleep(REFRESH_MS);
  const before = loggedAtMs().length;
  await sleep(WATCH_MS);
  const timesMs = loggedAtMs().slice(before);
  await Promise.all(open);
  return ((timesMs.length - 1) * 1000) / (timesMs.at(-1) - timesMs[0]);
}

export function manyViewers(servers: Servers): Promise<string> {
  return withFleet(servers, TENTH, async (fleet) => {
    const [source] = fleet.sources;
    await source.query(`alter database ${source.name} set log_statement = 'all'`);
    // Their queries are the same whoever is looking.
    await Promise.all(fleet.samplers.map((sampler) => sampler.stop()));
    await fleet.timeMs('/database/replication');
    const [one, fifty] = [await queriesPerSecond(fleet, 1), await queriesPerSecond(fleet, 50)];
    return `The dashboard's queries a second on a source: ${fifty.toFixed(2)} with 50 browsers, against ${one.toFixed(2)} with one`;
  });
}

export function silentSource(servers: Servers): Promise<string> {
  return withFleet(servers, TENTH, async (fleet) => {
    const [source, proxy] = [await newSource(fleet.sourceServer), await startProxy(fleet.sourceServer.port)];
    const connectionString = new TestDatabase(proxy.port, source.name).url;
    const { id: sourceId } = await createSource(fleet.store, { name: 'Far away', connectionString });
    const destination = { type: 'postgres', connectionString: source.url, schemaPrefix: 'copy_' } as const;
    await createPipeline(fleet.store, { name: 'Far away', sourceId, publication: 'p', destination });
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
