// Rows are read from the socket, and written to it, past the driver. That has to hold whatever the socket leads to.
import { expect, test } from 'vitest';
import { PGBOUNCER, startPgBouncer } from '@/lib/testing/pgbouncer';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { livePipeline } from '@/lib/testing/test-pipeline';
import { startTlsServer } from '@/lib/testing/tls-server';

const fill = (from: number) =>
  `insert into t select n, repeat(md5(n::text), 8) from generate_series(${from}, ${from + 19_999}) n`;
const TABLE = `create table t (id int primary key, body text); ${fill(1)}`;

async function streamAndRefuse(pipeline) {
  await pipeline.destination.query('alter table t add constraint few check (id < 21000)');
  await pipeline.source.run(`update t set body = 'changed' where id % 3 = 0`, fill(20_001));
  expect((await pipeline.untilTable('t', 'error')).failure.summary).toContain('few');
  await pipeline.destination.query('alter table t drop constraint few');
  await pipeline.converge();
  expect(pipeline.copiesOf('t')).toBe(1);
}

test('replicates over TLS on both sides', async (context) => {
  const server = await startTlsServer();
  context.onTestFinished(server.destroy);
  const [source, destination] = [await server.newDatabase(), await server.newDatabase()];
  const secure = ({ settings }) => ({ ...settings, sslMode: 'require' });
  const assignment = { source: secure(source) };
  await streamAndRefuse(
    await livePipeline(TABLE, { source, destination, assignment, destinationConnection: secure(destination), context }),
  );
});

test.skipIf(!PGBOUNCER)('replicates to a destination behind a session pooler', async (context) => {
  const destination = await newDestinationDatabase();
  const pooler = await startPgBouncer(destination);
  context.onTestFinished(pooler.stop);
  await streamAndRefuse(
    await livePipeline(TABLE, { destination, destinationConnection: pooler.session.settings, context }),
  );
});
