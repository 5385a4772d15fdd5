import type pg from 'pg';
import type { DestinationSnapshot } from '@/lib/engine/contract/snapshot';
import { closeConnection } from '@/lib/postgres/connection';
import { compareDigests, rowDigests } from '@/lib/postgres/row-digests';
import { asDestination } from './errors';
import { destinationName } from './names';

export async function openSnapshot(client: pg.Client, schemaPrefix: string): Promise<DestinationSnapshot> {
  await client.query(
    'begin isolation level repeatable read read only; set local enable_seqscan = on; select; savepoint unlocked',
  );
  const query = <Row>(sql: string): Promise<Row[]> =>
    asDestination(async () => (await client.query(sql)).rows as Row[]);
  return {
    async compare(shape, source) {
      const table = destinationName(schemaPrefix, shape);
      try {
        return await compareDigests(source.digests, rowDigests({ query, table, shape, isSource: false, pages: 0 }));
      } finally {
        // Lets go of the table, which the stream may need to alter, and keeps the snapshot.
        await query('rollback to unlocked');
      }
    },
    close: () => closeConnection(client),
  };
}
