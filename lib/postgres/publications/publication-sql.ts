import type { PublicationDefinition, PublishedTable } from '@/lib/model/publications/api';
import { tableKey, type TableName } from '@/lib/model/tables/table-name';
import { quoteLiteral, quoteName, quoteNames, quoteTable } from '../identifiers';

export interface Statement {
  text: string;
  /** The table whose row filter it holds. Each filter has a statement of its own, so that an error points to it. */
  filtered?: TableName;
}

export function isSameRule(a: PublishedTable, b: PublishedTable | undefined): boolean {
  const form = ({ columns, rowFilter }: PublishedTable): string =>
    JSON.stringify([columns && [...columns].sort(), rowFilter || null]);
  return b !== undefined && form(a) === form(b);
}

/** The tables that lose their present entry, and those that get a new one. A changed table is among both. */
export function compareTables<Table extends PublishedTable>(
  before: Table[],
  after: Table[],
): { dropped: Table[]; added: Table[] } {
  const missingFrom = (others: Table[], tables: Table[]): Table[] => {
    const byKey = new Map(others.map((table) => [tableKey(table), table]));
    return tables.filter((table) => !isSameRule(table, byKey.get(tableKey(table))));
  };
  return { dropped: missingFrom(after, before), added: missingFrom(before, after) };
}

/** ONLY leaves out tables that inherit, which were not asked for. Partitions still come, through their root. */
function entry({ columns, rowFilter, ...table }: PublishedTable): string {
  return `only ${quoteTable(table)}${columns ? ` (${quoteNames(columns)})` : ''}${rowFilter ? `\n    where (${rowFilter})` : ''}`;
}

function entries(tables: PublishedTable[]): string {
  return tables.map((table) => `\n  ${entry(table)}`).join(',');
}

function options({ operations, viaPartitionRoot }: PublicationDefinition): string {
  return `(publish = ${quoteLiteral(operations.join(', '))},\n      publish_via_partition_root = ${String(viaPartitionRoot)})`;
}

/** What turns `before` into `after`. A table that stays as it is goes unmentioned, and so needs no new copy. */
export function publicationStatements(before: PublicationDefinition | null, after: PublicationDefinition): Statement[] {
  const name = quoteName(after.name);
  const { dropped, added } = compareTables(before?.tables ?? [], after.tables);
  const plain = added.filter(({ rowFilter }) => !rowFilter);
  const texts = before
    ? [
        dropped.length > 0 &&
          `alter publication ${name} drop table${entries(dropped.map(({ schema, name }) => ({ schema, name })))};`,
        options(before) !== options(after) && `alter publication ${name} set ${options(after)};`,
        plain.length > 0 && `alter publication ${name} add table${entries(plain)};`,
      ]
    : [`create publication ${name}${plain.length > 0 ? ` for table${entries(plain)}` : ''}\nwith ${options(after)};`];
  return [
    ...texts.filter((text) => text !== false).map((text) => ({ text })),
    ...added
      .filter(({ rowFilter }) => rowFilter)
      .map((table) => ({
        text: `alter publication ${name} add table${entries([table])};`,
        filtered: { schema: table.schema, name: table.name },
      })),
  ];
}

/** For a person to read or run. */
export function asScript(statements: Statement[]): string {
  const texts = statements.map(({ text }) => text);
  return (texts.length > 1 ? ['begin;', ...texts, 'commit;'] : texts).join('\n');
}
