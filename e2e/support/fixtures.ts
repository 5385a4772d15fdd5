import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, test as base, type BrowserContext, type Page } from '@playwright/test';
import { freePort } from '@/lib/host/free-port';
import { startPostgresServer, type TestServer } from '@/lib/testing/postgres-server';
import { removeScratchDir, scratchDir } from '@/lib/testing/scratch';
import { apiClient, TailraceProcess } from '@/lib/testing/tailrace-process';
import type { TestDatabase } from '@/lib/testing/test-database';

export { expect };

const SHOP = `
  create table orders (id int primary key, total int);
  insert into orders select n, n from generate_series(1, 100) n;
  create table users (id int primary key, name text);
  insert into users select n, 'user ' || n from generate_series(1, 100) n;`;

export interface Tailrace {
  origin: string;
  token: string;
  dataDir: string;
  api: ReturnType<typeof apiClient>;
}

export interface Shop {
  sourceServer: TestServer;
  source: TestDatabase;
  destination: TestDatabase;
}

interface Fixtures {
  /** The built product, with an empty state store. */
  tailrace: Tailrace;
  /** A source with the tables `orders` and `users`, and an empty destination on another server. */
  shop: Shop;
  /** "Shop to warehouse", with both tables Live. Its publication is `shop`. */
  pipeline: { id: string; sourceId: string; path: string };
  /** Fails the test on any error in a browser's console, breach of the content security policy or request to another host. */
  browserLog: {
    watch: (context: BrowserContext) => Promise<void>;
    expectStatus: (...statuses: number[]) => void;
    expectError: (pattern: RegExp) => void;
  };
  /** A page in a browser with no cookie. */
  stranger: Page;
}

export const test = base.extend<Fixtures>({
  // Playwright reads a fixture's needs from its first parameter, so one with no needs has an empty pattern.
  async tailrace({}, provide, testInfo) {
    const [dir, port, token] = [scratchDir(), await freePort(), randomBytes(24).toString('hex')];
    const dataDir = join(dir, 'data');
    const product = new TailraceProcess(['start'], {
      PORT: port,
      TAILRACE_DATA_DIR: dataDir,
      TAILRACE_TOKEN: token,
    });
    try {
      await product.ready();
      await provide({ origin: `http://127.0.0.1:${port}`, token, dataDir, api: apiClient(port, token) });
    } finally {
      await product.kill();
      await removeScratchDir(dir);
      if (testInfo.status !== 'passed') await testInfo.attach('tailrace', { body: product.stdout + product.stderr });
    }
  },

  async shop({}, provide) {
    const servers = await Promise.all([startPostgresServer({ walSegmentMb: 1 }), startPostgresServer()]);
    const [source, destination] = await Promise.all(servers.map((server) => server.newDatabase()));
    await source.query(SHOP);
    await provide({ sourceServer: servers[0], source, destination });
    await Promise.all(servers.map((server) => server.destroy()));
  },

  async pipeline({ tailrace: { api }, shop: { source, destination } }, provide) {
    await source.query('create publication shop for table orders, users');
    const { id: sourceId } = await api('POST', 'sources', { name: 'Shop', connectionString: source.url });
    const { id } = await api('POST', 'pipelines', {
      name: 'Shop to warehouse',
      sourceId,
      publication: 'shop',
      destination: { type: 'postgres', connectionString: destination.url },
    });
    await api('POST', `pipelines/${id}/start`);
    await expect.poll(async () => (await api('GET', `pipelines/${id}/summary`)).tableCounts.live).toBe(2);
    await provide({ id, sourceId, path: `/database/replication/${id}` });
  },

  baseURL: ({ tailrace }, provide) => provide(tailrace.origin),

  async browserLog({ tailrace }, provide) {
    const problems: string[] = [];
    const expectedStatuses: number[] = [];
    const expectedErrors: RegExp[] = [];
    await provide({
      expectStatus: (...statuses) => void expectedStatuses.push(...statuses),
      expectError: (pattern) => void expectedErrors.push(pattern),
      async watch(context) {
        // A refused eval that a library catches is not in the console by itself.
        await context.addInitScript(() =>
          addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI, sourceFile }) =>
            console.error(`${violatedDirective} refused ${blockedURI} in ${sourceFile}`),
          ),
        );
        context.on('weberror', (error) => problems.push(String(error.error().stack)));
        context.on('console', (message) => {
          // The browser reports each refused request itself.
          const status = /^Failed to load resource.*status of (\d+)/.exec(message.text())?.[1];
          if (message.type() !== 'error' || expectedStatuses.includes(Number(status))) return;
          problems.push(`${message.text()} (${message.location().url})`);
        });
        context.on('request', (request) => {
          if (new URL(request.url()).origin !== tailrace.origin) problems.push(`Requested ${request.url()}`);
        });
      },
    });
    expect(problems.filter((problem) => !expectedErrors.some((pattern) => pattern.test(problem)))).toEqual([]);
  },

  async context({ context, tailrace, browserLog }, provide) {
    await browserLog.watch(context);
    await context.request.get(`/login?token=${tailrace.token}`, { maxRedirects: 0 });
    await provide(context);
  },

  async stranger({ browser, tailrace, browserLog }, provide) {
    const context = await browser.newContext({ baseURL: tailrace.origin });
    await browserLog.watch(context);
    await provide(await context.newPage());
    await context.close();
  },
});
