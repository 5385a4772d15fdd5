import type { Connection } from './connection';
import { viewName } from './definition';
import {
  columnAt,
  dataFields,
  DELETED,
  fieldsOf,
  identityFields,
  storedFields,
  VERSION,
  type Field,
  type Layout,
} from './layout';
import { ownerComment, versionsName } from './names';
import { DIGEST_BYTES } from './row-encoder';
import { quoteName, quoteText } from './sql';

/** The source discards its WAL once a commit has returned, and by default an insert is not yet on disk by then. */
export const DURABLE_INSERTS = 'fsync_after_insert = 1, fsync_part_directory = 1';

export const FENCE = '_tailrace_fence';

export function fieldNames(fields: Field[]): string {
  return fields.map(({ name }) => quoteName(name)).join(', ');
}

export function fieldDefinitions(fields: Field[]): string {
  return fields.map(({ name, sql }) => `${quoteName(name)} ${sql}`).join(', ');
}

export function ownedBy(pipelineId: string, earlierComment?: string): string {
  return `comment ${quoteText(ownerComment(pipelineId, earlierComment))}`;
}

/**
 * Keeps out rows numbered before the table was made. A process that froze just after a commit writes its rows when it
 * wakes, and a table that has been emptied or copied since has no later versions for them to lose to.
 */
function fence(firstNumber: bigint): string {
  return `constraint ${FENCE} check toUInt64(${VERSION.name}) >= ${firstNumber.toString()}`;
}

/** The actions of ALTER TABLE that put it in place of any other. */
export function moveFence(firstNumber: bigint): string[] {
  return [`drop constraint if exists ${FENCE}`, `add ${fence(firstNumber)}`];
}

const sortedByIdentity = (layout: Layout): string => `order by (${fieldNames(identityFields(layout))})`;

/** With no layout, it has no sorting key. */
export function versionsEngine(layout?: Layout): string {
  const order = layout ? sortedByIdentity(layout) : 'order by tuple()';
  return `engine = ReplacingMergeTree(${VERSION.name}, ${DELETED.name}) ${order}`;
}

/** What follows a table's name in CREATE TABLE. */
export function versionsDefinition(layout: Layout, firstNumber: bigint): string {
  const columns = `${fieldDefinitions(storedFields(layout))}, ${fence(firstNumber)}`;
  return `(${columns}) ${versionsEngine(layout)} settings ${DURABLE_INSERTS}`;
}

/** The same for a table that keeps every version. */
export function plainDefinition(layout: Layout): string {
  const columns = fieldDefinitions(storedFields(layout));
  return `(${columns}) engine = MergeTree ${sortedByIdentity(layout)} settings ${DURABLE_INSERTS}`;
}

/** What follows FROM to select a table's current rows. */
export function currentRows(table: string): string {
  return `${table} final where ${DELETED.name} = 0`;
}

/** The digest that `RowBatch` gives a row of a table with no key. */
export function digestSql(layout: Layout): string {
  return `toFixedString(substring(SHA256(formatRow('RowBinary', ${fieldNames(dataFields(layout))})), 1, ${DIGEST_BYTES}), ${DIGEST_BYTES})`;
}

/** What users have written on a view, and on its columns by their names. */
export interface ViewComments {
  view: string;
  ofColumn: (name: string) => string;
}

/** What follows CREATE VIEW. */
export function viewDefinition(
  connection: Connection,
  layout: Layout,
  pipelineId: string,
  fields = dataFields(layout),
  comments?: ViewComments,
): string {
  const columns = fields.map((field) => {
    const comment = comments?.ofColumn(field.name);
    return fieldDefinitions([field]) + (comment ? ` comment ${quoteText(comment)}` : '');
  });
  const rows = currentRows(connection.table(versionsName(layout.table)));
  return `${connection.table(viewName(layout.table))} (${columns.join(', ')})
          as (select ${fieldNames(fields)} from ${rows}) ${ownedBy(pipelineId, comments?.view)}`;
}

/** The actions of ALTER TABLE that take columns from one layout to another. Repeating any of them changes nothing. */
export function columnChanges(from: Layout, to: Layout): Record<'add' | 'rename' | 'drop', string[]> {
  const [add, rename]: [string[], string[]] = [[], []];
  for (const column of to.columns) {
    const old = columnAt(from, column.attnum);
    fieldsOf(to, column).forEach((field, index) => {
      const oldName = old && fieldsOf(from, old)[index]?.name;
      if (oldName === undefined) {
        add.push(`add column if not exists ${fieldDefinitions([field])} default ${column.defaults?.[index] ?? 'NULL'}`);
      } else if (oldName !== field.name) {
        rename.push(`rename column if exists ${quoteName(oldName)} to ${quoteName(field.name)}`);
      }
    });
  }
  const drop = from.columns
    .filter(({ attnum }) => !columnAt(to, attnum))
    .flatMap((column) => fieldsOf(from, column))
    .map(({ name }) => `drop column if exists ${quoteName(name)}`);
  return { add, rename, drop };
}

export async function alterTable(connection: Connection, name: string, ...steps: string[][]): Promise<void> {
  for (const actions of steps) {
    if (actions.length > 0) await connection.run(`alter table ${connection.table(name)} ${actions.join(', ')}`, 'long');
  }
}
