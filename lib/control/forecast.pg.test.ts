import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { readPipelineSummary } from './read-pipeline-summary';
import { stopPipeline } from './stop-pipeline';

// A measurement, which takes about six minutes of real time.
test.runIf(process.env.MEASURE_FORECAST)(
  'the forecast made halfway is within 20%',
  { timeout: 1_200_000 },
  async () => {
    const server = await startPostgresServer({
      settings: { max_slot_wal_keep_size: '128MB', checkpoint_timeout: '1h' },
    });
    onTestFinished(() => server.destroy());
    const [installation, ends] = await Promise.all([
      TestInstallation.open(),
      server.newDatabase().then((from) => newShop({ from })),
    ]);
    await installation.startRunner();
    const { id, slot } = await installation.addLivePipeline(ends);
    await stopPipeline(installation.store, 'tester', id);
    await installation.until(id, { state: 'stopped' });

    const source = await ends.from.connect();
    const startedAtMs = Date.now();
    const forecasts = [];
    for (let batch = 1; ; batch++) {
      await sleep(startedAtMs + batch * 1000 - Date.now());
      await source.query(
        `insert into orders select n, n, repeat(md5(n::text), 8) from generate_series($1::int, $1 + 999) n`,
        [batch * 1000],
      );
      const { rows } = await source.query('select wal_status from pg_replication_slots where slot_name = $1', [
        slot.name,
      ]);
      if (rows[0].wal_status === 'unreserved') break;
      const { lostInMs } = (await readPipelineSummary(installation.store, id)).slot;
      forecasts.push({ atMs: Date.now() - startedAtMs, lostInMs });
    }
    const lostAtMs = Date.now() - startedAtMs;
    await source.end();

    const figures = [0.25, 0.5, 0.75].map((share) => {
      const { atMs, lostInMs } = forecasts.find((forecast) => forecast.atMs >= share * lostAtMs);
      return { share, atMs, forecastMs: lostInMs, actualMs: lostAtMs - atMs, error: lostInMs / (lostAtMs - atMs) - 1 };
    });
    console.table(figures);
    expect(Math.abs(figures[1].error)).toBeLessThan(0.2);
  },
);
