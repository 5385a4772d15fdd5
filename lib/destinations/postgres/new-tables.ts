// A user's migration that creates a table may reach the destination before the source's table reaches Tailrace. Such a
// table has no rows to lose, so it needs no consent of its own in a pipeline that writes into a schema of the user's.
import type pg from 'pg';
import type { Assignment } from '@/lib/engine/contract/assignment';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { onlyRow } from '@/lib/postgres/only-row';
import { asError } from './errors';
import { findMissingRights } from './existing-rights';
import { IS_USERS, tableOf, type Occupant } from './ownership';
import { rowsOf, treeOf } from './stored-table';

/** In a transaction, the table then stays empty until that ends. Throws where the role could not see all of its rows. */
export async function isAwaitingRows(
  client: pg.Client,
  { pipelineId, purpose }: Assignment,
  occupant: Occupant,
  shape: TableShape,
): Promise<boolean> {
  const { at, kind, root, claimedBy } = occupant;
  if (!at || (kind !== 'r' && kind !== 'p') || (claimedBy ?? pipelineId) !== pipelineId) return false;
  const [table, written] = [tableOf(occupant, at), shape.columns.map(({ name }) => name)];
  // A partition has its table's columns, which the stream may be yet to alter.
  const { isExpected, role } = onlyRow(
    await client.query<{ isExpected: boolean; role: string }>(
      `select current_user as role,
         exists (select from _tailrace.owned_tables where pipeline_id = $1 and relation = any (${treeOf('$2')}))
         or $4::text[] <@ array(select attname::text from pg_attribute where attrelid = $3 and attnum > 0)
           and ($5 or exists (select from _tailrace.owned_tables o where pipeline_id = $1 and ${IS_USERS})) as "isExpected"`,
      [pipelineId, root?.oid ?? table.oid, table.oid, written, purpose === 'move'],
    ),
  );
  if (!isExpected) return false;
  const [problem] = await findMissingRights(client, [{ oid: table.oid, target: at, written }], role);
  if (problem) throw asError(problem);
  const isEmpty = async (): Promise<boolean> =>
    (await client.query(`select from ${rowsOf(table)} limit 1`)).rowCount === 0;
  // A table with rows is someone else's, and must not be locked at each retry.
  if (!(await isEmpty())) return false;
  // Unlike a statement on its own, one of several may take a lock outside a transaction.
  await client.query(`select; lock table ${rowsOf(table)} in share row exclusive mode`);
  return isEmpty();
}
