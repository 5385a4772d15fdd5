import type { Connection } from './connection';
import { DELETED, storedFields, VERSION, type Layout } from './layout';
import { quoteName } from './sql';
import { currentRows, fieldNames } from './table-sql';

export const MATCH = '_tailrace_match';
/** Beyond this size the join goes on disk. */
export const JOIN_SETTINGS = `settings join_algorithm = 'grace_hash', max_bytes_in_join = ${(256 * 1024 * 1024).toString()}`;

/** Columns that users added to a table, whose values a new version of a row has to take over from the current one. */
export interface UserValues {
  table: string;
  columns: string[];
  /** The columns that tell which row is which: the name of each in that table, and in the new rows. */
  matchBy: [old: string, next: string][];
  /**
   * `key` where those are the sorting key on both sides. Otherwise several rows may be alike in them, and are paired off
   * in order.
   */
  matchIs: 'key' | 'values';
}

/** As text, which stays the same when a column is widened. */
function matchText(names: string[], { matchIs }: UserValues): string {
  const text = `toString([${names.map((name) => `toString(${quoteName(name)})`).join(', ')}])`;
  if (matchIs === 'key') return text;
  return `concat(${text}, toString(row_number() over (partition by ${text} order by ${VERSION.name})))`;
}

interface Move {
  /** A table's name, quoted, or a query in parentheses. */
  from: string;
  to: string;
  layout: Layout;
  /** Added to each row's version. */
  versionOffset?: bigint;
  userValues?: UserValues;
}

/** Inserts rows of a scratch table into another table. Repeating it changes nothing that a reader sees. */
export async function moveRows(connection: Connection, move: Move): Promise<void> {
  const { from, layout, versionOffset = 0n, userValues } = move;
  const to = connection.table(move.to);
  const fields = fieldNames(storedFields(layout).filter((field) => field !== VERSION));
  const insert = (rows: string, further = ''): Promise<void> =>
    connection.run(
      `insert into ${to} (${fields}, ${VERSION.name}${further})
       select ${fields}, ${VERSION.name} + toUInt128('${versionOffset.toString()}')${further} from ${rows}`,
      'long',
    );
  if (!userValues?.columns.length || userValues.matchBy.length === 0) return insert(from);

  const [oldNames, nextNames] = [userValues.matchBy.map(([old]) => old), userValues.matchBy.map(([, next]) => next)];
  const list = (names: string[]): string => names.map(quoteName).join(', ');
  const columns = `, ${list(userValues.columns)}`;
  // When a batch is added to the table itself, its sorting key keeps a small batch from reading all of a large table.
  const only =
    userValues.table === move.to ? `and (${list(oldNames)}) in (select ${list(nextNames)} from ${from})` : '';
  const next = `(select ${fields}, ${VERSION.name}, if(${DELETED.name}, '', ${matchText(nextNames, userValues)}) as ${MATCH} from ${from})`;
  const old = `(select ${matchText(oldNames, userValues)} as ${MATCH}${columns} from ${currentRows(connection.table(userValues.table))} ${only})`;
  const joined = (kind: string): string => `${next} as n ${kind} join ${old} as o using ${MATCH} ${JOIN_SETTINGS}`;
  await insert(joined('all inner'), columns);
  // The other rows leave the users' columns out, and so get their defaults.
  await insert(joined('left anti'));
}
