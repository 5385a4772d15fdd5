import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { until } from './contenders';
import { timeWorkload } from './measure';
import { WORKLOADS } from './workloads';

/** The most memory that a process has had since it started. */
const peakMb = (pid: number) => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** Until a receiver on loopback, which parses each request, has had the last event. */
export async function webhook(servers, tailrace) {
  let [count, isFinished] = [0, false];
  const server = http.createServer(async (request, response) => {
    const { events } = (await json(request)) as { events: { table: string }[] };
    count += events.length;
    isFinished ||= events.at(-1).table === 'finish';
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const lines = [];
  for (const workload of [WORKLOADS['large-table'], WORKLOADS['bulk-update'], WORKLOADS['small-transactions']]) {
    let megabytes: number;
    const contender = async (source) => {
      const pipeline = await tailrace.pipeline(source, { type: 'webhook', url });
      const start = () => {
        [count, isFinished] = [0, false];
        return pipeline.start();
      };
      return { ...pipeline, start };
    };
    const seconds = await timeWorkload(servers, contender, workload, async ({ replication }) => {
      await until(async () => (workload.backlog ? isFinished : count >= workload.rows));
      if (count < workload.rows) throw new Error(`Only ${count} events arrived.`);
      megabytes = peakMb(tailrace.process.family().find(({ command }) => command.endsWith(replication.id)).pid);
    });
    const rate = Math.round(workload.rows / seconds).toLocaleString('en');
    lines.push(
      `Webhook, ${workload.title}: ${rate} events a second (${seconds.toFixed(1)} s), in ${megabytes.toFixed(0)} MB`,
    );
  }
  server.close();
  return lines.join('\n');
}
