import { expect } from 'vitest';
import { expectSameRows } from './compare-databases';
import { eventually } from './eventually';
import { newDestinationDatabase, newSourceDatabase } from './shared-servers';
import { BANK, TRANSFER } from './steady-writes';
import type { apiClient } from './tailrace-process';

/** Makes and starts a pipeline through a real Tailrace's API. */
export async function startBankPipeline(api: ReturnType<typeof apiClient>, name = 'bank') {
  const [from, to] = await Promise.all([newSourceDatabase(), newDestinationDatabase()]);
  await from.query(`${BANK} alter table ledger replica identity full; create publication p for table accounts, ledger`);
  const { id: sourceId } = await api('POST', 'sources', { name, connectionString: from.url });
  const destination = { type: 'postgres', connectionString: to.url };
  const { id } = await api('POST', 'pipelines', { name, sourceId, publication: 'p', destination });
  await api('POST', `pipelines/${id}/start`);
  /** It is running now, and has never lost or doubled a row. */
  const expectFlowing = async () => {
    await from.query(TRANSFER);
    await eventually(async () => {
      expect(await api('GET', `pipelines/${id}`)).toMatchObject({
        state: 'running',
        tables: [{ state: 'live' }, { state: 'live' }],
      });
      await expectSameRows(from, to);
    });
  };
  await expectFlowing();
  return { id, sourceId, from, to, expectFlowing };
}
