import type pg from 'pg';
import { onlyRow } from '../only-row';

const ROUNDS = 3;

export class SharedSessionError extends Error {
  constructor() {
    super('Its connections share their server sessions, as under transaction pooling.');
  }
}

/** The process that the server named when the connection opened. Poolers and some proxies make one up. */
export function announcedPid(client: pg.Client): number {
  return (client as pg.Client & { processID: number }).processID;
}

/** Two open connections that each have a session of their own never meet in one, nor move to a third. */
export async function shareSessions(first: pg.Client, second: pg.Client): Promise<boolean> {
  const seen = [first, second].map((client) => ({ client, pids: new Set<number>() }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { client, pids } of seen) {
      pids.add(onlyRow(await client.query<{ pid: number }>('select pg_catalog.pg_backend_pid() as pid')).pid);
    }
  }
  return seen.some(({ pids }) => pids.size > 1) || new Set(seen.flatMap(({ pids }) => [...pids])).size === 1;
}
