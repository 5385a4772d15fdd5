import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratchDir } from '@/lib/testing/scratch';
import { TEST_PASSWORD, TestDatabase } from '@/lib/testing/test-database';
import { freePort } from '../free-port';
import * as installed from './installed';
import { LocalServer } from './local-server';

test('runs the binaries from npm where no Postgres is installed', async () => {
  vi.spyOn(installed, 'installedFolders').mockReturnValue([]);
  const dir = join(scratchDir(), 'server');
  const server = new LocalServer({
    dir,
    superuser: 'postgres',
    password: TEST_PASSWORD,
    settings: {},
    disposable: true,
  });
  const port = await freePort();
  await server.start(port);
  const binDir = await new TestDatabase(port).value(`select setting from pg_config where name = 'BINDIR'`);
  await server.destroy();
  expect(binDir).toMatch(/\/tailrace-\w+\/postgres-18\/bin$/);
});
