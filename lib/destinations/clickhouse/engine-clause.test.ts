import { expect, test } from 'vitest';
import { assertTtlKeepsDeletions, ttlAndSettings } from './engine-clause';

const column = (attnum: number, name: string) => ({ attnum, name, type: 'date', isList: false });
const layout = {
  table: { schema: 'public', name: 't' },
  oid: 1,
  columns: [column(1, 'day'), column(2, 'a TTL b')],
  key: [1],
};
const clause = (ttl: string) =>
  `ReplacingMergeTree(v, d) ORDER BY day${ttl && ` TTL ${ttl}`} SETTINGS index_granularity = 8192`;

test('finds the TTL and settings behind a key of any name', () => {
  expect(ttlAndSettings('MergeTree ORDER BY (`a TTL b`, TTL) TTL x SETTINGS y = 1')).toBe(' TTL x SETTINGS y = 1');
  expect(ttlAndSettings('MergeTree ORDER BY id')).toBe('');
});

test.each([
  '',
  'day + toIntervalYear(1)',
  'assumeNotNull(`a TTL b`) WHERE _tailrace_deleted = 0',
  "ifNull(`a TTL b`, day) TO VOLUME 'cold'",
])('takes the TTL %j', (ttl) => {
  expect(() => assertTtlKeepsDeletions(clause(ttl), layout)).not.toThrow();
});

test.each(['assumeNotNull(`a TTL b`)', "day TO DISK 'cold', assumeNotNull(`a TTL b`)"])('refuses the TTL %j', (ttl) => {
  expect(() => assertTtlKeepsDeletions(clause(ttl), layout)).toThrow('public_t__versions');
});
