import { expect, test } from 'vitest';
import { KeptState } from '@/lib/destinations/kit/kept-state';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { answerStateRequest, forgetKeptState } from './kept-state';

const STREAM = { systemIdentifier: '1', timeline: 1, publicationOid: 2, slotGeneration: 0 };
const record = (oid: number, name = 'a "name", \\ 🐘') => ({ shape: { oid, name } });

test('a kept state is read back, fenced by epoch and by session, and removed with its pipeline', async () => {
  const installation = await TestInstallation.open();
  const { store, database } = installation;
  const { id: pipelineId } = await installation.addPipeline(await newShop());
  const open = (epoch: number) =>
    KeptState.open((request) => answerStateRequest(store, { pipelineId, epoch }, request));
  const takenOver = { diagnosis: { code: 'taken_over' } };

  const first = await open(5);
  expect(first.stored).toEqual({ stream: null, tables: [] });
  await first.reset({ stream: { ...STREAM, checkpoint: 10n }, tables: [record(1), record(2)] });
  await first.commit({ position: 20n, checkpoint: 20n, records: [record(2, 'renamed')] }, [['mine', { at: 1 }]]);
  await first.saveTables([], [1]);

  const second = await open(5);
  expect(second.stored).toEqual({ stream: { ...STREAM, checkpoint: 20n }, tables: [record(2, 'renamed')] });
  await expect(first.saveTables([record(3)])).rejects.toMatchObject(takenOver);
  await second.reset({ stream: null, tables: [record(4)] });

  const third = await open(6);
  expect([third.stored, third.note('mine')]).toEqual([{ stream: null, tables: [record(4)] }, { at: 1 }]);
  await expect(second.saveStream(STREAM)).rejects.toMatchObject(takenOver);
  await expect(open(5)).rejects.toMatchObject(takenOver);

  await forgetKeptState(store.db, pipelineId);
  await expect(third.saveStream(STREAM)).rejects.toMatchObject(takenOver);
  await (await open(7)).saveTables([record(1)]);
  await database.query('delete from tailrace.pipelines');
  expect(await database.query('select from tailrace.kept_entries')).toEqual([]);
  await expect(open(8)).rejects.toMatchObject({ diagnosis: { code: 'state_store_unreachable' } });
});
