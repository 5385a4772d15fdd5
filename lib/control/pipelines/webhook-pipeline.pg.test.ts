import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test } from 'vitest';
import { generateSigningSecret } from '@/lib/model/api/outbound';
import { eventually } from '@/lib/testing/eventually';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { RECEIVER_REPLY, RECEIVER_SECRET, startReceiver } from '@/lib/testing/webhook-receiver';
import { repairTables } from '../tables/restart-tables';
import { startVerification } from '../verification/manage-verifications';
import { scheduleVerification } from '../verification/schedule-verification';
import { runPreflight } from './preflight/run-preflight';
import { updatePipeline } from './update-pipeline';

test('a refusing receiver fails its pipeline, and another URL gets what it refused', async () => {
  const [installation, shop, first, second] = await Promise.all([
    TestInstallation.open(),
    newShop(),
    startReceiver(),
    startReceiver(),
  ]);
  onTestFinished(() => [first, second].forEach((receiver) => receiver.close()));
  const { store, database } = installation;
  await installation.startRunner();
  const destination = { type: 'webhook', url: first.url } as const;
  const { id, sourceId } = await installation.addLivePipeline(shop, { destination });
  expect(first.accepted.flatMap(({ events }) => events)).toHaveLength(200);

  // Pipelines can share a receiver and their tables' names.
  const preflight = await runPreflight(store, { sourceId, publication: 'p', destination });
  expect(preflight.checks.filter(({ severity }) => severity === 'blocking')).toEqual([]);
  expect(preflight.walBudget.auto.obstacles).toMatchObject([{ code: 'every_change_wanted' }]);
  const refusal = { status: 409, message: expect.stringContaining('keeps no rows') };
  await expect(startVerification(store, id)).rejects.toMatchObject(refusal);
  await expect(scheduleVerification(store, id, { everyHours: 24 })).rejects.toMatchObject(refusal);
  await expect(repairTables(store, id, { scope: 'all' })).rejects.toMatchObject(refusal);

  Object.assign(first, { status: 429, headers: { 'retry-after': '600' } });
  await shop.from.query('update orders set total = 0 where id = 1');
  const { error } = await installation.until(id, { state: 'failed' });
  expect(error.summary).toContain('HTTP 429');
  expect(Date.parse(error.nextRetryAt) - Date.parse(error.since)).toBe(600_000);

  const signingSecret = generateSigningSecret();
  await updatePipeline(store, id, { destination: { type: 'webhook', url: second.url, signingSecret } });
  const { body, headers } = await eventually(() => second.requests[0] ?? expect.fail('No request yet'));
  expect(new Webhook(signingSecret).verify(body, headers)).toMatchObject({
    events: [{ operation: 'update', key: { id: 1 }, row: { total: 0 } }],
  });
  await installation.untilLive(id);
  const stored = await database.value(`select schema_to_xml('tailrace', true, true, '')::text`);
  for (const secret of [RECEIVER_SECRET, RECEIVER_REPLY, signingSecret]) expect(stored).not.toContain(secret);

  await updatePipeline(store, id, { destination: { type: 'postgres', connectionString: shop.to.url } });
  await eventually(async () => expect(await shop.to.value('select count(*)::int from users')).toBe(100));
  expect(await database.query('select from tailrace.kept_entries')).toEqual([]);
});
