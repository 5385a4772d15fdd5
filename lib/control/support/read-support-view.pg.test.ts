import { expect, test } from 'vitest';
import { asTester } from '@/lib/testing/actors';
import { eventually } from '@/lib/testing/eventually';
import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { listLogs } from '../monitoring/read-logs';
import { createShare, listShares, readSupportView, revokeShare } from './manage-shares';
import { readSupportBundle } from './read-support-bundle';

const MARKER = 'marker-83b1';
const secretOf = ({ url }) => url.split('/').at(-1);

test('a value in a rejected row or a row filter reaches the operator, but neither the link nor the bundle', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  const { from, to } = shop;
  const filtered = (sign) => from.query(`alter publication p set table orders, users where (name ${sign} '${MARKER}')`);
  await from.query('alter table users replica identity full');
  await filtered('<>');
  await installation.startRunner();
  const { id, name } = await installation.addLivePipeline(shop);
  await to.query('alter table orders add constraint no_negatives check (total >= 0)');
  await from.query(`insert into orders values (500, -1, '${MARKER}')`);
  await filtered('>');
  await installation.until(id, {
    tables: [{ name: 'orders', error: { message: expect.stringContaining(MARKER) } }, {}],
  });
  await eventually(async () =>
    expect((await listLogs(store, { table: 'users', search: 'copy_needed' })).entries).not.toEqual([]),
  );
  expect((await listLogs(store, { search: MARKER }, { name: 'tester', role: 'operator' })).entries).not.toEqual([]);

  const share = await asTester(store, () => createShare(store, id, {}));
  for (const view of [
    await readSupportView(store, secretOf(share), { range: '15m' }),
    await readSupportBundle(store, id),
  ]) {
    expect(view.pipeline.name).toBe(name);
    expect(view.tables[0].error.message).toContain('no_negatives');
    expect(JSON.stringify(view.logs)).toContain('no_negatives');
    for (const hidden of [MARKER, TEST_PASSWORD, '127.0.0.1', from.name, to.name, 'tester']) {
      expect(JSON.stringify(view)).not.toContain(hidden);
    }
  }
});

test('a link lasts a week unless told otherwise, and ends when revoked or expired', async () => {
  const installation = await TestInstallation.open();
  const { store, database } = installation;
  const [{ id }, other] = [
    await installation.addPipeline(await newShop()),
    await installation.addPipeline(await newShop()),
  ];
  const [revoked, expired] = [await createShare(store, id, {}), await createShare(store, id, { expiresInHours: 1 })];
  expect(Date.parse(revoked.expiresAt) - Date.parse(revoked.createdAt)).toBe(7 * 86_400_000);
  expect(await listShares(store, id)).toMatchObject({
    publicUrl: null,
    shares: [{ id: expired.id }, { id: revoked.id }],
  });
  await expect(revokeShare(store, other.id, revoked.id)).rejects.toMatchObject({ status: 404 });
  expect(await readSupportView(store, secretOf(revoked), { range: '1h' })).toMatchObject({
    expiresAt: revoked.expiresAt,
  });

  await revokeShare(store, id, revoked.id);
  await database.query("update tailrace.shares set expires_at = now() - interval '1 second'");
  for (const share of [revoked, expired])
    await expect(readSupportView(store, secretOf(share), { range: '1h' })).rejects.toMatchObject({ status: 404 });
  expect((await listShares(store, id)).shares).toEqual([]);
});
