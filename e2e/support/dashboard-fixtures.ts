import { freePort } from '@/lib/host/free-port';
import { generateSecret } from '@/lib/host/secrets';
import { scratchDir } from '@/lib/testing/scratch';
import { apiClient, TailraceProcess } from '@/lib/testing/tailrace-process';
import { expect, test as base } from './fixtures';

export { expect };

export const PIPELINE_NAME = 'Not for strangers';

interface Dashboard {
  variables: { PORT: number; TAILRACE_DATA_DIR: string; TAILRACE_TOKEN: string } & Record<string, string | number>;
  restart: (changed: Record<string, string>) => Promise<void>;
}

/** `tailrace web` alone. With no runner nothing that a test asks for is carried out, and `pipeline` is stopped. */
export const test = base.extend<{ dashboard: Dashboard }>({
  async dashboard({ shop }, provide) {
    const variables = {
      PORT: await freePort(),
      TAILRACE_DATA_DIR: scratchDir(),
      TAILRACE_DATABASE_URL: (await shop.sourceServer.newDatabase()).url,
      TAILRACE_SECRET_KEY: generateSecret(),
      TAILRACE_TOKEN: generateSecret(),
    };
    let web = new TailraceProcess(['web'], variables);
    async function restart(changed: Record<string, string>) {
      await web.kill();
      web = new TailraceProcess(['web'], { ...variables, ...changed });
      await web.ready();
    }
    try {
      await web.ready();
      await provide({ variables, restart });
    } finally {
      await web.kill();
    }
  },

  async tailrace({ dashboard }, provide) {
    const { PORT: port, TAILRACE_TOKEN: token, TAILRACE_DATA_DIR: dataDir } = dashboard.variables;
    await provide({ origin: `http://127.0.0.1:${port}`, token, dataDir, api: apiClient(port, token) });
  },

  async pipeline({ tailrace: { api }, shop }, provide) {
    await shop.source.query('create publication shop for table orders');
    const { id: sourceId } = await api('POST', 'sources', { name: 'Shop', connectionString: shop.source.url });
    const destination = { type: 'postgres', connectionString: shop.destination.url };
    const { id } = await api('POST', 'pipelines', { name: PIPELINE_NAME, sourceId, publication: 'shop', destination });
    await provide({ id, sourceId, path: `/database/replication/${id}` });
  },
});
