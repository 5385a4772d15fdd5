import { holdsValues, type Column } from './catalog';
import { columnAt, fieldsOf, storedFields, type Field, type Layout } from './layout';

/** What Tailrace knows of an existing table's columns. Any that it did not make is a user's. */
export interface Provenance {
  made: Set<string>;
  /** The layout in which it was last written. If that is of the same source table, its attnums tell of renamed columns. */
  layout?: Layout;
  /** The user agreed to have the table's rows replaced, so a column of theirs may be written to as it is. */
  isLent: boolean;
}

/** What becomes of each column of an existing table when it takes a new layout. */
export interface ColumnMatch {
  kept: { column: Column; field: Field; isLent: boolean }[];
  added: Field[];
  dropped: Column[];
  /** They stay as they are. */
  users: Column[];
  /** One of those, whose name the layout needs. */
  inTheWay: Column | undefined;
}

/** Each field's name in an earlier layout of the same source table, by its name in the later. */
export function earlierNames(earlier: Layout, later: Layout): Map<string, string> {
  return new Map(
    later.columns.flatMap((column) => {
      const old = columnAt(earlier, column.attnum);
      const oldFields = old ? fieldsOf(earlier, old) : [];
      return fieldsOf(later, column).flatMap(({ name }, index) =>
        oldFields[index] ? [[name, oldFields[index].name] as const] : [],
      );
    }),
  );
}

function lentNames(layout: Layout | undefined): string[] {
  return layout?.columns.flatMap((one) => (one.isLent ? fieldsOf(layout, one).map(({ name }) => name) : [])) ?? [];
}

/** The layout, with a mark on each column that one of a user's is to hold. */
export function markLent(layout: Layout, { kept }: ColumnMatch): Layout {
  const lent = kept.filter(({ isLent }) => isLent).map(({ field }) => field.name);
  return {
    ...layout,
    columns: layout.columns.map((one) => (lent.includes(one.name) ? { ...one, isLent: true } : one)),
  };
}

/** Pairs columns by attnum where that is known, and the rest by name. */
export function matchColumns(columns: Column[], provenance: Provenance, layout: Layout): ColumnMatch {
  const { made, isLent } = provenance;
  const fields = storedFields(layout);
  const fits = (column: Column): boolean =>
    holdsValues(column) && fields.some(({ name, sql }) => name === column.name && sql === column.type);
  const lent = lentNames(provenance.layout);
  const isMade = ({ name }: Column): boolean => made.has(name) && !lent.includes(name);
  const writable = columns.filter((column) => made.has(column.name) || (isLent && fits(column)));

  const unpaired = new Map(writable.map((column) => [column.name, column]));
  const pairs = new Map<Field, Column>();
  const pair = (field: Field, name: string | undefined): void => {
    const column = name === undefined ? undefined : unpaired.get(name);
    if (!column || pairs.has(field) || (!isMade(column) && column.type !== field.sql)) return;
    unpaired.delete(column.name);
    pairs.set(field, column);
  };
  const earlier = provenance.layout?.oid === layout.oid ? earlierNames(provenance.layout, layout) : undefined;
  for (const field of fields) pair(field, earlier?.get(field.name));
  for (const field of fields) pair(field, field.name);
  const users = columns.filter((column) => !isMade(column) && ![...pairs.values()].includes(column));

  return {
    kept: [...pairs].map(([field, column]) => ({ column, field, isLent: !isMade(column) })),
    added: fields.filter((field) => !pairs.has(field)),
    dropped: [...unpaired.values()].filter(isMade),
    users,
    inTheWay: users.find((column) => fields.some(({ name }) => name === column.name)),
  };
}
