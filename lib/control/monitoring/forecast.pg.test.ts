import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { stopPipeline } from '../pipelines/lifecycle';
import { readPipelineSummary } from '../pipelines/read-pipelines';

/** The rows to insert in each second, and the second from which the samples have seen that pattern. */
const LOADS = {
  steady: { rowsAt: () => 1000, seenFrom: 35 },
  step: { rowsAt: (second) => (second <= 200 ? 150 : 1500), seenFrom: 215 },
  bursts: { rowsAt: (second) => (second % 60 < 3 ? 20_000 : 0), seenFrom: 65 },
};

/** Stops a live pipeline, and writes until its slot is Unreserved. Gives each second's forecast beside what was left. */
async function measure(installation, rowsAt) {
  const server = await startPostgresServer({ settings: { max_slot_wal_keep_size: '128MB', checkpoint_timeout: '1h' } });
  onTestFinished(() => server.destroy());
  const ends = await newShop({ from: await server.newDatabase() });
  const { id, slot } = await installation.addLivePipeline(ends);
  await stopPipeline(installation.store, id);
  await installation.until(id, { state: 'stopped' });

  const source = await ends.from.connect();
  const startedAtMs = Date.now();
  const elapsed = () => (Date.now() - startedAtMs) / 1000;
  const forecasts = [];
  for (let second = 1; ; second++) {
    await sleep(Math.max(0, second - elapsed()) * 1000);
    await source.query(
      `insert into orders select n, n, repeat(md5(n::text), 8) from generate_series($1::int, $1 + $2 - 1) n`,
      [second * 100_000, rowsAt(second)],
    );
    const { rows } = await source.query('select wal_status from pg_replication_slots where slot_name = $1', [
      slot.name,
    ]);
    if (rows[0].wal_status === 'unreserved') break;
    const { lostInMs } = (await readPipelineSummary(installation.store, id)).slot;
    forecasts.push({ at: elapsed(), said: (lostInMs ?? Infinity) / 1000 });
  }
  const lostAt = elapsed();
  await source.end();
  return forecasts.map((forecast) => ({ ...forecast, left: lostAt - forecast.at }));
}

// A measurement, which takes about seven minutes of real time.
test.runIf(process.env.MEASURE_FORECAST)('the forecast errs on the early side', { timeout: 1_200_000 }, async () => {
  const installation = await TestInstallation.open();
  await installation.startRunner();
  const figures = await Promise.all(
    Object.entries(LOADS).map(async ([load, { rowsAt, seenFrom }]) => {
      const forecasts = (await measure(installation, rowsAt)).filter(({ at }) => at >= seenFrom);
      const errors = forecasts.map(({ said, left }) => said - left);
      const halfway = forecasts[Math.floor(forecasts.length / 2)];
      return { load, ...halfway, earliest: Math.min(...errors), latest: Math.max(...errors) };
    }),
  );
  console.table(figures);
  for (const { latest } of figures) expect(latest).toBeLessThan(15);
});
