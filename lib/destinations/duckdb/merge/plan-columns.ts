import { canHold } from '../column-types';
import type { Column, Layout } from '../layout';
import { findColumn, type DefinedColumn, type Definition } from './definition';
import type { FedColumn } from './fed-tables';
import { columnCannotHold, columnInTheWay } from './table-errors';

/** What has to happen to a table's columns. Existing ones go by the names that they have now. */
export interface ColumnPlan {
  /** New names, by the present ones. */
  renamed: Map<string, string>;
  /** New types, by the present names. */
  retyped: Map<string, string>;
  dropped: string[];
  added: Column[];
  /** The columns that stay, each with what it was. */
  pairs: { was: FedColumn; is: Column }[];
  /** The record of the table's columns afterwards. */
  fed: FedColumn[];
}

export function changesNothing({ renamed, retyped, dropped, added }: ColumnPlan): boolean {
  return renamed.size + retyped.size + dropped.length + added.length === 0;
}

/**
 * Decides how a table comes to have the columns of `to`. `fed` are those that have had the source's values so far, and
 * every other column is left alone. They are matched by attnum if they are of the same source table, and what remains by
 * name. Throws where only a change to a column that Tailrace did not make would do.
 */
export function planColumns(definition: Definition, fed: FedColumn[], to: Layout, isSameSource: boolean): ColumnPlan {
  const unmatched = new Map<FedColumn, DefinedColumn>();
  for (const was of fed) {
    const stored = findColumn(definition.columns, was.name);
    if (stored) unmatched.set(was, stored);
  }
  const matches = new Map<Column, [FedColumn, DefinedColumn]>();
  const match = (find: (candidates: FedColumn[], column: Column) => FedColumn | undefined): void => {
    for (const column of to.columns.filter((one) => !matches.has(one))) {
      const was = find([...unmatched.keys()], column);
      if (!was) continue;
      matches.set(column, [was, unmatched.get(was) as DefinedColumn]);
      unmatched.delete(was);
    }
  };
  if (isSameSource) match((candidates, { attnum }) => candidates.find((was) => was.attnum === attnum));
  match((candidates, { name }) => findColumn(candidates, name));

  const dropped = [...unmatched].filter(([{ isMade }]) => isMade).map(([, { name }]) => name);
  const spoken = new Set([...dropped, ...[...matches.values()].map(([, { name }]) => name)]);
  const extras = definition.columns.filter(({ name }) => !spoken.has(name));
  const plan: ColumnPlan = { renamed: new Map(), retyped: new Map(), dropped, added: [], pairs: [], fed: [] };
  for (const column of to.columns) {
    const extra = findColumn(extras, column.name);
    if (extra) throw columnInTheWay(definition, extra.name);
    const [was, stored] = matches.get(column) ?? [];
    plan.fed.push({ ...column, isMade: was?.isMade ?? true });
    if (!was || !stored) {
      plan.added.push(column);
      continue;
    }
    plan.pairs.push({ was, is: column });
    if (was.name !== column.name) plan.renamed.set(stored.name, column.name);
    // A type that someone has chosen stays for as long as it holds the values.
    const isChosen = !was.isMade || stored.type !== was.type;
    if (!stored.isGenerated && (isChosen ? canHold(stored.type, column.type) : stored.type === column.type)) continue;
    if (!was.isMade || stored.isGenerated) throw columnCannotHold(definition, stored, column.type);
    plan.retyped.set(stored.name, column.type);
  }
  return plan;
}
