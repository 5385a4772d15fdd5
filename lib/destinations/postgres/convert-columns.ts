import type { TableShape } from '@/lib/model/tables/table-shape';
import { quoteLiteral, quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { converterOf, maskingOf, type Conversion } from '@/lib/postgres/published-values';
import { declareColumns } from './column-types';
import { asOnSource, printed } from './column-values';
import { keepingViews } from './keep-views';
import type { ClaimedTable } from './ownership';
import { ADDRESS, rowsOf } from './stored-table';
import { readTargetTable, type TargetTable } from './target-table';
import type { Transaction } from './transaction';
import type { WriterContext } from './writer-context';

const ROWS_PER_FETCH = 2000;

/** For each mask, a pattern for the values that it, or a stronger one, has been through. */
const LOOKS_MASKED = { null: undefined, redact: '\\[redacted\\]', hash: '\\[redacted\\]|[0-9a-f]{64}' };

interface Masking {
  /** Quoted. */
  name: string;
  conversion: Conversion;
  /** SQL for the value as the source would print it. */
  value?: string;
  /** Values that match this pattern stay as they are. */
  spared?: string;
}

/** The values pass through this process, since whoever had the key of a hash could tell what each stands for. */
async function maskColumn(
  { client, ledger }: Transaction,
  { assignment }: WriterContext,
  table: TargetTable,
  { name, conversion, value = name, spared }: Masking,
): Promise<void> {
  const from = rowsOf(table);
  if (conversion.mask === 'null') {
    const { rowCount } = await client.query(`update ${from} set ${name} = null where num_nulls(${name}) = 0`);
    ledger.accountOf(table.oid).stored += rowCount ?? 0;
    return;
  }
  const convert = converterOf(conversion, assignment.maskKey);
  const isClear = spared ? `${name}::text collate "C" !~ ${quoteLiteral(`^(${spared})$`)}` : `num_nulls(${name}) = 0`;
  await client.query(
    `declare unmasked cursor for select ${ADDRESS}, ${printed(value)} as text from ${from} where ${isClear}`,
  );
  for (;;) {
    const { rows } = await client.query<{ part: number; address: string; text: string }>(
      `fetch ${ROWS_PER_FETCH} from unmasked`,
    );
    if (rows.length === 0) break;
    ledger.accountOf(table.oid).stored += rows.length;
    await client.query(
      `update ${from} t set ${name} = u.text from unnest($1::oid[], $2::tid[], $3::text[]) u (part, address, text)
       where t.tableoid = u.part and t.ctid = u.address`,
      [rows.map(({ part }) => part), rows.map(({ address }) => address), rows.map(({ text }) => convert(text))],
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
  await client.query(`lock table ${rowsOf(table)} in share row exclusive mode`);
  const target = await readTargetTable(client, context, table, from);
  const converted = (await declareColumns(client, to.columns)).flatMap((column) => {
    const [conversion, stored] = [conversions.get(column.attnum), target.columns.get(column.name)];
    const was = from.columns.find(({ attnum }) => attnum === column.attnum);
    if (!conversion || !stored || !was) return [];
    // A column that a user made keeps its type, and refuses the new values if it cannot hold them.
    const isRetyped = stored.sql !== column.sql && table.claimed.made.includes(column.name);
    return { ...column, conversion, isRetyped, value: asOnSource(was, stored.sql) };
  });
  const retyped = converted.filter(({ isRetyped }) => isRetyped);
  await keepingViews(client, table, retyped, async () => {
    for (const column of converted) {
      const { conversion, isRetyped, sql, value } = column;
      const name = quoteName(column.name);
      if (isRetyped) {
        const using = conversion.mask === 'null' ? 'null' : `${printed(value)}::${sql}`;
        await transaction.define(() =>
          client.query(`alter table ${quoteTable(table)} alter column ${name} type ${sql} using ${using}`),
        );
      }
      if (!conversion.mask) continue;
      const altered = await readTargetTable(client, context, table, from);
      await transaction.beforeWriting(altered, from.oid);
      await maskColumn(transaction, context, altered, { name, conversion, value: isRetyped ? name : value });
    }
  });
}

/**
 * For rows whose masks no record tells of, as those of a source table that was made again, or of an earlier pipeline.
 * Only the look of a value can then say whether it is still clear.
 */
export async function maskClearValues(
  transaction: Transaction,
  context: WriterContext,
  table: TargetTable,
  shape: TableShape,
): Promise<void> {
  for (const column of shape.columns) {
    if (!column.mask) continue;
    await transaction.beforeWriting(table, shape.oid);
    const masking = { name: quoteName(column.name), conversion: maskingOf(column), spared: LOOKS_MASKED[column.mask] };
    await maskColumn(transaction, context, table, masking);
  }
}
