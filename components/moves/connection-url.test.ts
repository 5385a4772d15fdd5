import { expect, test } from 'vitest';
import { connectionUrl } from './connection-url';

const ADDRESS = { host: 'db', port: 5432, database: 'shop', user: 'tailrace', sslMode: 'prefer' };

test.each([
  [{}, 'postgresql://db:5432/shop'],
  [{ host: '::1', database: 'my shop?', sslMode: 'require' }, 'postgresql://[::1]:5432/my%20shop%3F?sslmode=require'],
  [{ otherHosts: [{ host: 'db2', port: 6432 }] }, 'postgresql://db:5432,db2:6432/shop?target_session_attrs=read-write'],
])('%j is reached at %s', (change, url) => {
  expect(connectionUrl({ ...ADDRESS, ...change })).toBe(url);
});
