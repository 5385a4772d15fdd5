// ClickHouse cannot empty or re-sort a table in one step, so a copy makes a new table and view to replace the old ones.
// Whatever users gave the old ones has to be carried over. Where it cannot be, the table stops before anything changes.
import { DiagnosedError } from '@/lib/model/failure';
import type { TableName } from '@/lib/model/tables/table-name';
import type { Column, Definition } from './catalog';
import type { Claim } from './claims';
import type { Connection } from './connection';
import { viewName } from './definition';
import { dataFields, DELETED, identityFields, storedFields, VERSION, type Field, type Layout } from './layout';
import { matchColumns, type ColumnMatch } from './match-columns';
import { RESERVED_PREFIX, versionsName, type Objection } from './names';
import { quoteName } from './sql';

const NAME = /(?:\w+|`(?:[^`\\]|\\.)*`)/.source;
const CURRENT_ROWS = new RegExp(
  `^\\(?SELECT ${NAME}(?:, ${NAME})* FROM ${NAME}\\.${NAME} FINAL WHERE ${DELETED.name} = 0\\)?$`,
);
/** ClickHouse Cloud puts `Shared` before an engine's name, and two arguments of its own before the others. */
const VERSIONS_ENGINE = new RegExp(
  `^(?:Shared)?ReplacingMergeTree\\((?:'[^']*', )*${VERSION.name}, ${DELETED.name}\\)`,
);

/** What holds a source table's names in ClickHouse, and what a new layout would make of its columns. */
export interface Predecessor {
  view: Definition | undefined;
  table: Definition | undefined;
  match: ColumnMatch;
}

export type Obstacle = Objection & { sql?: string };

/** Whether it selects no more than the views that Tailrace makes, so that making it again loses no query of a user's. */
export function isViewOfCurrentRows({ engine, select }: Definition): boolean {
  return engine === 'View' && CURRENT_ROWS.test(select);
}

/** The source's columns, and then those of `users` that someone has put in the `old` view. */
export function viewFields(layout: Layout, users: Column[], old: Definition | undefined): Field[] {
  const shown = users.filter(({ name }) => old?.columns.some((column) => column.name === name));
  return [...dataFields(layout), ...shown.map(({ name, type }) => ({ name, sql: type }))];
}

export function hasFields(view: Definition, fields: Field[]): boolean {
  const wanted = fields.map(({ name, sql }) => [name, sql]);
  return JSON.stringify(view.columns.map(({ name, type }) => [name, type])) === JSON.stringify(wanted);
}

const sortingNames = ({ sortingKey }: Definition): string => sortingKey.replace(/`|\\(.)/g, '$1');

export function isSortedFor(table: Definition, layout: Layout): boolean {
  const wanted = identityFields(layout).map(({ name }) => name);
  return sortingNames(table) === wanted.join(', ');
}

/** `claim` is what the pipeline has stored about the table of that name, if anything. */
export function findPredecessor(
  definitions: Map<string, Definition>,
  name: TableName,
  claim: Claim | undefined,
  layout: Layout,
): Predecessor {
  const [view, table] = [definitions.get(viewName(name)), definitions.get(versionsName(name))];
  const columns = table?.columns ?? [];
  if (!table?.madeBy) return { view, table, match: matchColumns(columns, { made: new Set(), isLent: true }, layout) };
  // A deleted pipeline's claim is gone, but its view still lists the columns that it made. A user may have listed
  // theirs there too, so those that the source does not have are left alone.
  const isWanted = (column: Column): boolean => dataFields(layout).some((field) => field.name === column.name);
  const fields = claim ? storedFields(claim.layout) : (view?.columns.filter(isWanted) ?? []);
  const reserved = columns.filter((column) => column.name.startsWith(RESERVED_PREFIX));
  const made = new Set([...[...fields, ...reserved].map((field) => field.name), ...(claim?.mayAlsoHave ?? [])]);
  return { view, table, match: matchColumns(columns, { made, layout: claim?.layout, isLent: !claim }, layout) };
}

function usersOwn(connection: Connection, { name }: Definition, why: string): Obstacle {
  return {
    message: `ClickHouse already has ${name}, which Tailrace did not make and cannot write into: ${why}.`,
    fix: 'Rename it there, or give this pipeline another database.',
    sql: `RENAME TABLE ${connection.table(name)} TO ${connection.table(`${name}_old`)};`,
  };
}

/** Why the layout cannot be given to it without the loss of something that a user made, if so. */
export function findObstacle(
  connection: Connection,
  { view, table, match }: Predecessor,
  layout: Layout,
): Obstacle | undefined {
  if (view && !(view.engine === 'View' && view.madeBy) && !isViewOfCurrentRows(view)) {
    return usersOwn(connection, view, 'that name is needed for the view of the current rows');
  }
  if (table && !table.madeBy && !(VERSIONS_ENGINE.test(table.engineClause) && isSortedFor(table, layout))) {
    const engine = `ReplacingMergeTree(${VERSION.name}, ${DELETED.name})`;
    return usersOwn(connection, table, `it is not a ${engine} that is sorted by the source's key`);
  }
  if (table && match.inTheWay) {
    const { name, type } = match.inTheWay;
    // ClickHouse renames no column of the sorting key.
    if (sortingNames(table).split(', ').includes(name))
      return usersOwn(connection, table, `its key's column "${name}" is of the type ${type}`);
    return {
      message: `${table.name} in ClickHouse has a column "${name}" of the type ${type} that Tailrace did not make, and the source's table needs that name.`,
      fix: 'Rename that column there.',
      sql: `ALTER TABLE ${connection.table(table.name)} RENAME COLUMN ${quoteName(name)} TO ${quoteName(`${name}_old`)};`,
    };
  }
  // RENAME TABLE succeeds, and from then on such a view silently gets no rows.
  if (table && table.name !== versionsName(layout.table) && table.materializedViews.length > 0) {
    return {
      message: `${table.name} in ClickHouse has to become ${versionsName(layout.table)}, which would cut off the materialized view ${table.materializedViews.join(' and ')}.`,
      fix: 'Drop that view, and make it again on the new name once the table is Live.',
    };
  }
  // Only a user with the privilege SET DEFINER could make such a view again.
  const isViewReplaced =
    view && (view.name !== viewName(layout.table) || !hasFields(view, viewFields(layout, match.users, view)));
  if (isViewReplaced && / SQL SECURITY (DEFINER|NONE) /.test(view.createQuery)) {
    return {
      message: `The view ${view.name} in ClickHouse has to be made again, and would lose its SQL SECURITY.`,
      fix: 'Take that off, and set it again once the table is Live.',
      sql: `ALTER TABLE ${connection.table(view.name)} MODIFY SQL SECURITY INVOKER;`,
    };
  }
  return undefined;
}

export function assertNoObstacle(connection: Connection, predecessor: Predecessor, layout: Layout): void {
  const obstacle = findObstacle(connection, predecessor, layout);
  if (!obstacle) return;
  const { message, fix, sql } = obstacle;
  const hint = sql === undefined ? fix : `${fix} In ClickHouse: ${sql}`;
  throw new DiagnosedError({ code: 'destination_table_unfit', summary: message, hint });
}
