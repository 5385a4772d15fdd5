import { expect, test, vi } from 'vitest';
import { buildTuple, readValues } from '@/lib/postgres/protocol/tuple';
import { typedShape } from '@/lib/testing/typed-shape';
import { applyChanges } from './apply-changes';
import { layTableOut } from './layout';
import { RowBatch, RowNumbers } from './row-batch';
import { RowEncoder } from './row-encoder';

// Where inserts are not published, a key that one row has left can be taken by another unseen.
test('a row that changes its key keeps its large value from a row that is then updated under the old key', async () => {
  const layout = layTableOut(typedShape({ id: 'integer', big: 'text' }));
  const batch = new RowBatch(new RowEncoder(layout), new RowNumbers(1));
  const added = vi.spyOn(batch, 'add');
  const stored = { searchKey: batch.encoder.searchKey(['1']), cells: [Buffer.from('key'), Buffer.from('large')] };
  const lookUp = { find: (keys) => (keys.includes(stored.searchKey) ? [stored] : []) };

  const moves = [{ old: buildTuple(['1', null]), row: buildTuple(['2', undefined]) }];
  const changes = { rowsWithNewKeys: [], deletes: [], moves, updates: [buildTuple(['1', undefined])], inserts: [] };
  const incomplete = await applyChanges({ layout, batch }, changes, async () => lookUp);

  expect(added.mock.calls).toEqual([[['2', Buffer.from('large')]]]);
  expect(incomplete.map(readValues)).toEqual([['1', undefined]]);
});
