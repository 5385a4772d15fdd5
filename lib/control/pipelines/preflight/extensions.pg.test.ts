import { expect, test } from 'vitest';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { createPipeline } from '../create-pipeline';
import { updatePipeline } from '../update-pipeline';
import { runPreflight } from './run-preflight';

test('an extension is created only with consent, and never by preflight', async () => {
  const installation = await TestInstallation.open();
  const { store } = installation;
  const shop = await newShop();
  await shop.from.query(`create extension citext; create extension hstore; create extension ltree;
    alter table orders add email citext, add tags hstore, add path ltree`);
  const created = () =>
    shop.to.value(`select array(select extname::text from pg_extension where extname <> 'plpgsql' order by 1)`);
  const request = await installation.request(shop);
  const missing = async (more) =>
    (await runPreflight(store, { ...request, ...more })).checks.find(
      ({ code }) => code === 'destination_extension_missing',
    );
  expect(await missing({})).toMatchObject({ severity: 'warning', extensions: ['citext', 'hstore', 'ltree'] });
  expect(await missing({ createExtensions: true })).toBeUndefined();
  expect(await created()).toEqual([]);

  const { id } = await createPipeline(store, { ...request, createExtensions: ['citext', 'pgcrypto'] });
  expect(await created()).toEqual(['citext']);
  await updatePipeline(store, id, { name: 'Renamed' });
  expect(await created()).toEqual(['citext']);
  await updatePipeline(store, id, { createExtensions: true });
  expect(await created()).toEqual(['citext', 'hstore', 'ltree']);
});
