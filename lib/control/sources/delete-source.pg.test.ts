import { expect, test } from 'vitest';
import { findSource } from '@/lib/store/sources/sources';
import { eventually } from '@/lib/testing/eventually';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { createPipeline } from '../pipelines/create-pipeline';
import { deleteSource } from './manage-sources';

test('of deleting a source and giving it a pipeline at once, the later is refused for its reason', async () => {
  const installation = await TestInstallation.open();
  const { store, database } = installation;
  const request = await installation.request(await newShop());
  const other = await database.connect();
  const whileHeld = async (statement, attempt) => {
    await other.query(`begin; ${statement}`);
    const refusal = attempt().catch((error) => error);
    const blocked = `select count(*)::int from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
    await eventually(async () => expect(await database.value(blocked)).toBe(1));
    await other.query('commit');
    return refusal;
  };
  const insert = `insert into tailrace.pipelines (id, name, source_id, publication, destination, destination_secret, settings)
                  select 'p', 'p', id, 'p', '{}', '', '{}' from tailrace.sources;
                  insert into tailrace.pipeline_status (pipeline_id) values ('p')`;
  expect(await whileHeld(insert, () => deleteSource(store, request.sourceId))).toMatchObject({ status: 409 });
  expect(await findSource(store.db, request.sourceId)).toBeDefined();
  const remove = 'delete from tailrace.pipelines; delete from tailrace.sources';
  expect(await whileHeld(remove, () => createPipeline(store, request))).toMatchObject({ status: 404 });
  await other.end();
});
