import { expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { gatherReadings } from './gather-readings';
import { writeMetrics } from './write-metrics';

test('every slot is measured, names stay inside their labels, and what is unknown is absent', async () => {
  const [installation, ends] = await Promise.all([TestInstallation.open(), newShop()]);
  const scrape = async () =>
    (await writeMetrics(await gatherReadings(installation.store))).split('\n').filter((line) => /^\w/.test(line));
  expect((await scrape()).filter((line) => !line.startsWith('tailrace_findings{'))).toEqual([]);

  const slot = `foreign_${ends.from.name}`;
  await ends.from.query(`select pg_create_logical_replication_slot('${slot}', 'pgoutput')`);
  const { sourceName } = await installation.addPipeline(ends, { name: 'A "b" \\ c' });
  const pipeline = `source="${sourceName}",pipeline="A \\"b\\" \\\\ c"`;
  const labels = `{source="${sourceName}",slot="${slot}",pipeline=""}`;
  const lines = await eventually(async () => {
    const scraped = await scrape();
    expect(scraped).toContain(`tailrace_slot_wal_retention_remaining_bytes${labels} +Inf`);
    return scraped;
  });
  expect(lines).toContain(`tailrace_slot_connected${labels} 0`);
  expect(lines).toContain(`tailrace_pipeline_state{${pipeline},state="stopped"} 1`);
  // The pipeline has never run, so it has no slot.
  expect(lines.filter((line) => /^tailrace_slot_.*pipeline="A|caught_up|last_sample/.test(line))).toEqual([]);

  await ends.from.query(`select pg_drop_replication_slot('${slot}')`);
  await ends.from.drop();
  await eventually(async () => {
    const scraped = await scrape();
    expect(scraped).toContain(`tailrace_source_up{source="${sourceName}"} 0`);
    expect(scraped.filter((line) => line.startsWith('tailrace_slot_'))).toEqual([]);
    expect(scraped.join('\n')).toContain('tailrace_finding{code="source_unreachable"');
  });
});
