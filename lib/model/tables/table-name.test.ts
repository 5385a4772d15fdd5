import { expect, test } from 'vitest';
import { compareTables, tableLabel } from './table-name';

test('tables sort by schema and then name, with numbers by their value', () => {
  const labels = ['shard_2.Accounts', 'shard_2.tenant_136', 'shard_2.tenant_1359', 'shard_2.Users', 'shard_10.orders'];
  const tables = labels.toReversed().map((label) => ({ schema: label.split('.')[0], name: label.split('.')[1] }));
  expect(tables.sort(compareTables).map(tableLabel)).toEqual(labels);
});
