import { setTimeout as sleep } from 'node:timers/promises';
import { until } from './contenders';
import { quantile, timeWorkload } from './measure';

const ROWS = 2_000_000;
const UPDATES = 40;

const KEYLESS = {
  title: 'Two updates a second to a keyless table of 2,000,000 rows',
  rows: UPDATES,
  prepare: (source) =>
    source.run(
      'create table log (n int, body text); alter table log replica identity full',
      `insert into log select n, md5(n::text) from generate_series(1, ${ROWS}) n`,
      // On an expression, so that it could not serve the destination even if it were carried over.
      'create index on log ((n + 0))',
    ),
  backlog: async () => undefined,
};

/** How long a row of another table takes to arrive meanwhile, from the very first update on. */
export async function keyless(servers, tailrace) {
  const delaysMs = [];
  await timeWorkload(servers, tailrace.toPostgres, KEYLESS, async ({ source, destination }) => {
    const [writer, reader] = [await source.connect(), await destination.connect()];
    const untilRow = (sql) => until(async () => (await reader.query(sql)).rowCount, 1);
    await untilRow('select from finish');
    for (let id = 1; id <= UPDATES; id++, await sleep(500)) {
      await writer.query(`update log set body = 'new' where n + 0 = ${id * (ROWS / UPDATES)}`);
      await writer.query(`insert into finish values (${id})`);
      const committedAtMs = performance.now();
      await untilRow(`select from finish where id = ${id}`);
      delaysMs.push(performance.now() - committedAtMs);
    }
    await untilRow(`select from log where body = 'new' having count(*) = ${UPDATES}`);
    await Promise.all([writer.end(), reader.end()]);
  });
  const [first, median, worst] = [delaysMs[0], quantile(delaysMs, 0.5), Math.max(...delaysMs.slice(1))].map(Math.round);
  return `${KEYLESS.title}: another table waits ${first} ms at the first, and then ${median} ms, at most ${worst} ms`;
}
