import type { TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { converterOf, type Conversion } from '@/lib/postgres/published-values';
import { declareColumns } from './column-types';
import { asOnSource, printed } from './column-values';
import type { ClaimedTable } from './ownership';
import { readTargetTable } from './target-table';
import type { Transaction } from './transaction';
import type { WriterContext } from './writer-context';

const ROWS_PER_FETCH = 2000;

/** The values pass through this process, since whoever had the key of a hash could tell what each stands for. */
async function maskColumn(
  { client, ledger }: Transaction,
  table: ClaimedTable,
  name: string,
  { value, convert }: { value: string; convert: (text: string) => string | null },
): Promise<void> {
  const from = `only ${quoteTable(table)}`;
  await client.query(
    `declare unmasked cursor for select ctid::text as address, ${printed(value)} as text from ${from} where num_nulls(${name}) = 0`,
  );
  for (;;) {
    const { rows } = await client.query<{ address: string; text: string }>(`fetch ${ROWS_PER_FETCH} from unmasked`);
    if (rows.length === 0) break;
    ledger.accountOf(table.oid).stored += rows.length;
    await client.query(
      `update ${from} t set ${name} = u.text from unnest($1::tid[], $2::text[]) u (address, text) where t.ctid = u.address`,
      [rows.map(({ address }) => address), rows.map(({ text }) => convert(text))],
    );
  }
  await client.query('close unmasked');
}

/** See `Keeper.convert`. */
export async function convertColumns(
  transaction: Transaction,
  context: WriterContext,
  table: ClaimedTable,
  { from, to, conversions }: { from: TableShape; to: TableShape; conversions: Map<number, Conversion> },
): Promise<void> {
  const { client } = transaction;
  await client.query(`lock table only ${quoteTable(table)} in share row exclusive mode`);
  const target = await readTargetTable(client, context, table, from);
  for (const column of await declareColumns(client, to.columns)) {
    const [conversion, stored] = [conversions.get(column.attnum), target.columns.get(column.name)];
    const was = from.columns.find(({ attnum }) => attnum === column.attnum);
    if (!conversion || !stored || !was) continue;
    const name = quoteName(column.name);
    let value = asOnSource(was, stored.sql);
    // A column that a user made keeps its type, and refuses the new values if it cannot hold them.
    if (stored.sql !== column.sql && table.claimed.made.includes(column.name)) {
      const using = conversion.mask === 'null' ? 'null' : `${printed(value)}::${column.sql}`;
      await transaction.define(() =>
        client.query(`alter table ${quoteTable(table)} alter column ${name} type ${column.sql} using ${using}`),
      );
      value = name;
    }
    if (!conversion.mask) continue;
    await transaction.beforeWriting(await readTargetTable(client, context, table, from), from.oid);
    if (conversion.mask === 'null') {
      const { rowCount } = await client.query(
        `update only ${quoteTable(table)} set ${name} = null where num_nulls(${name}) = 0`,
      );
      transaction.ledger.accountOf(table.oid).stored += rowCount ?? 0;
    } else {
      await maskColumn(transaction, table, name, {
        value,
        convert: converterOf(conversion, context.assignment.maskKey),
      });
    }
  }
}
