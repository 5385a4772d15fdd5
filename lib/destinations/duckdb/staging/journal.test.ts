import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { removeScratchDir, scratchDir } from '@/lib/testing/scratch';
import { Journal } from './journal';

const STREAM = { systemIdentifier: '1', timeline: 1, publicationOid: 1, slotGeneration: 0, checkpoint: '0/0' };

function newRoot() {
  const folder = scratchDir();
  onTestFinished(() => removeScratchDir(folder));
  return join(folder, 'duckdb', 'staging', 'shop', 'pipeline');
}

test('folds its entries, and reads the same state back', { timeout: 60_000 }, async () => {
  const root = newRoot();
  const journal = await Journal.open(root, 1);
  await journal.append({ stream: STREAM });
  for (let position = 1; position <= 130; position++) await journal.append({ checkpoint: `0/${position}` });
  expect(readdirSync(journal.folder).length).toBeLessThan(40);
  expect((await Journal.open(root, 2)).state.stream).toEqual({ ...STREAM, checkpoint: '0/130' });
});

test('shuts out an earlier epoch, and an earlier attempt of the same one', async () => {
  const root = newRoot();
  const [first, second] = [await Journal.open(root, 5), await Journal.open(root, 5)];
  const takenOver = { diagnosis: { code: 'taken_over' } };
  await expect(first.append({ stream: STREAM })).rejects.toMatchObject(takenOver);
  await expect(Journal.open(root, 4)).rejects.toMatchObject(takenOver);
  await second.append({ stream: STREAM });
});

test.each([
  ['a missing entry', (folder) => rmSync(join(folder, '2.json')), /damaged or incomplete/],
  ['a torn entry', (folder) => writeFileSync(join(folder, '3.json'), '{"for'), /damaged or incomplete/],
  ['a newer format', (folder) => writeFileSync(join(folder, '3.json'), '{"format":3}'), /newer release/],
])('refuses %s', async (_, harm, message) => {
  const root = newRoot();
  const journal = await Journal.open(root, 1);
  await journal.append({ stream: STREAM });
  await journal.append({ checkpoint: '0/1' });
  harm(journal.folder);
  await expect(Journal.open(root, 2)).rejects.toThrow(message);
});
