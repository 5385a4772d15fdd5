import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startTailrace, until } from '../contenders';
import type { Servers } from '../measure';
import { endOnExit, newSource } from './fleet';

// Node tidies its heap for half a minute after a start, and autovacuum comes round once a minute.
const [SETTLE_MS, WATCH_MS] = [40_000, 60_000];
const TICK_MS = 10;
const PARTS = { 'state store': /postgres/, pipeline: /pipeline\.js/, runner: /runner\.js/, dashboard: /./ };

/** With that of its children that have ended, such as autovacuum workers. Needs Linux. */
function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * TICK_MS, 0);
}

function cpuMsByPart(family: { pid: number; command: string }[]): Record<string, number> {
  const totals = Object.fromEntries(Object.keys(PARTS).map((part) => [part, 0]));
  for (const { pid, command } of family)
    totals[Object.keys(PARTS).find((part) => PARTS[part].test(command))] += cpuMs(pid);
  return totals;
}

/** The whole product with one live pipeline, an alert channel, a quiet source and no browser. */
export async function idle(servers: Servers): Promise<string> {
  const tailrace = await startTailrace();
  endOnExit(tailrace.process);
  try {
    const [source, destination] = [await newSource(servers.source), await servers.destination.newDatabase()];
    const replication = await tailrace.toPostgres(source, destination);
    // Without a channel no findings are worked out. Nothing is wrong, so nothing is sent.
    await tailrace.api('POST', 'alert-channels', {
      name: 'Pager',
      type: 'webhook',
      url: `http://127.0.0.1:${tailrace.port}/`,
    });
    await replication.start();
    await until(() => replication.isLive(), 200);
    await sleep(SETTLE_MS);
    const before = cpuMsByPart(tailrace.process.family());
    await sleep(WATCH_MS);
    const after = cpuMsByPart(tailrace.process.family());
    await replication.remove();
    await Promise.all([source.drop(), destination.drop()]);
    const shares = Object.keys(PARTS).map((part) => [part, ((after[part] - before[part]) * 100) / WATCH_MS] as const);
    const total = shares.reduce((sum, [, share]) => sum + share, 0);
    return `Idle with one pipeline: ${total.toFixed(2)}% of a core (${shares.map(([part, share]) => `${part} ${share.toFixed(2)}`).join(', ')})`;
  } finally {
    await tailrace.process.kill();
  }
}
