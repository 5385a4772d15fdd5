import type pg from 'pg';
import type { DestinationSnapshot } from '@/lib/engine/contract/comparing';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import type { ColumnShape } from '@/lib/model/tables/table-shape';
import { closeConnection } from '@/lib/postgres/connection/connection';
import { compareDigests, rowDigests } from '@/lib/postgres/replication/row-digests';
import { readStoredColumns } from './column-types';
import { asOnSource } from './column-values';
import { destinationName } from './definition';
import { asDestination, unlessGone } from './errors';
import { confirmClaim } from './ownership';
import { assertColumnsFit } from './target-table';

const lostPart = (): CopyNeeded => new CopyNeeded('It, or one of its columns, is gone from the destination.');

export async function openSnapshot(client: pg.Client, schemaPrefix: string): Promise<DestinationSnapshot> {
  await client.query(
    'begin isolation level repeatable read read only; set local enable_seqscan = on; select; savepoint unlocked',
  );
  const query = <Row>(sql: string): Promise<Row[]> =>
    asDestination(async () => (await unlessGone(client.query(sql), lostPart)).rows as Row[]);
  return {
    async compare(shape, source) {
      try {
        const { table, columns } = await asDestination(async () => {
          const table = await confirmClaim(client, destinationName(schemaPrefix, shape));
          const columns = await readStoredColumns(client, table.oid);
          await assertColumnsFit(client, table, shape, columns);
          return { table, columns };
        });
        const valueOf = (column: ColumnShape): string => asOnSource(column, columns.get(column.name)?.sql ?? '');
        return await compareDigests(
          source.digests,
          rowDigests({ query, table, shape, isSource: false, valueOf, pages: 0 }),
        );
      } finally {
        // Lets go of the table, which the stream may need to alter, and keeps the snapshot.
        await query('rollback to unlocked');
      }
    },
    close: () => closeConnection(client),
  };
}
