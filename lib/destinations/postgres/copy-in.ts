import { pipeline } from 'node:stream/promises';
import type pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';

export async function copyIn(
  client: pg.Client,
  sql: string,
  rows: AsyncIterable<Buffer> | Iterable<Buffer>,
): Promise<void> {
  const sink = client.query(copyFrom(sql));
  // Closing the connection after a failure raises a second error, when the pipeline no longer listens.
  sink.on('error', () => undefined);
  await pipeline(rows, sink);
}
