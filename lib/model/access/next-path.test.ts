import { expect, test } from 'vitest';
import { safeNextPath } from './next-path';

test('keeps a path on this site, with its query', () => {
  expect(safeNextPath('/logs/replication?level=error&search=a%20b')).toBe('/logs/replication?level=error&search=a%20b');
});

test.each([
  null,
  '',
  'https://example.com/',
  '//example.com',
  '/\\example.com',
  '/\t/example.com',
  '/.//example.com',
  'logs',
])('goes to the first page instead of %j', (wanted) => {
  expect(safeNextPath(wanted)).toBe('/database/replication');
});
